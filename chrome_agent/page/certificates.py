"""--ignore-https-errors, which applies only to the commands that pass it."""

from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import PageFeature


class CertificateOverride(PageFeature):
    _ignoring = False

    async def prepare(self, options: PageOptions) -> None:
        if options.ignore_https_errors != self._ignoring:
            ignore = options.ignore_https_errors
            await self.page.session.send("Security.setIgnoreCertificateErrors", ignore=ignore)
            self._ignoring = ignore
