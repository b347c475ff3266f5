"""--ignore-https-errors, which holds for the commands that are given it."""

from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import PageFeature


class CertificateOverride(PageFeature):
    _ignoring = False

    async def prepare(self, options: PageOptions) -> None:
        if options.ignore_https_errors != self._ignoring:
            ignore = options.ignore_https_errors
            await self.page.session.send("Security.setIgnoreCertificateErrors", ignore=ignore)
            self._ignoring = ignore
