"""A page's virtual authenticator. Chrome drops it with a session, so its passkeys are stored and added again."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.features.auth import auth_file
from chrome_agent.features.auth.auth_file import Passkey
from chrome_agent.page.dialogs import set_prompt_rules
from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import PageFeature
from chrome_agent.types import Json

# A device's built-in authenticator, whose user is always there and always verified.
_OPTIONS = {
    "protocol": "ctap2",
    "ctap2Version": "ctap2_1",
    "transport": "internal",
    "hasResidentKey": True,
    "hasUserVerification": True,
    "isUserVerified": True,
    "automaticPresenceSimulation": True,
}
_CHANGE_EVENTS = (
    "WebAuthn.credentialAdded",
    "WebAuthn.credentialAsserted",
    "WebAuthn.credentialUpdated",
    "WebAuthn.credentialDeleted",
)


class PasskeyAuthenticator(PageFeature):
    # None while the page has no authenticator.
    passkeys: list[Passkey] | None = None
    _authenticator = ""
    _loaded = False

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        if session is self.page.session:
            for event in _CHANGE_EVENTS:
                session.on(event, self._on_change)
        return () if self.passkeys is None else [set_prompt_rules(session, passkeys=True)]

    def reload(self) -> None:
        self._loaded = False

    def inherit_from(self, target: str) -> None:
        # HttpAuth has taken over the file that both use.
        self.reload()

    async def prepare(self, options: PageOptions) -> None:
        stored = (
            self.passkeys if self._loaded else auth_file.load(self.page.folder, self.page.target).passkeys
        )
        self._loaded = True
        if stored != self.passkeys or (stored is not None and not await self._is_in_place()):
            await self._install(stored)

    async def set(self, passkeys: list[Passkey] | None) -> None:
        """Give the page an authenticator that holds these, or with None take it away."""
        if passkeys is not None or self.passkeys is not None:
            await self._install(passkeys)
            auth_file.update(self.page.folder, self.page.target, passkeys=self.passkeys)

    async def _is_in_place(self) -> bool:
        """Another engine that used the page has replaced the authenticator, or removed it as it let go."""
        with suppress(CdpError):
            await self.page.session.send("WebAuthn.getCredentials", authenticatorId=self._authenticator)
            return True
        return False

    async def _install(self, passkeys: list[Passkey] | None) -> None:
        send, was_on = self.page.session.send, self.passkeys is not None
        try:
            # Enabling first makes this session an owner of whatever authenticator another engine left.
            await asyncio.gather(send("WebAuthn.enable"), send("WebAuthn.disable"))
            if passkeys is not None:
                await send("WebAuthn.enable")
                added = await send("WebAuthn.addVirtualAuthenticator", options=_OPTIONS)
                self._authenticator = added["authenticatorId"]
        except CdpError as error:
            raise Failure(
                "unsupported",
                f"This browser takes no virtual authenticator: {error.message}.",
                "Use a browser that chrome-agent launches.",
            ) from error
        accepted = []
        for each in passkeys or ():
            with suppress(CdpError):
                credential = msgspec.to_builtins(each)
                await send(
                    "WebAuthn.addCredential", authenticatorId=self._authenticator, credential=credential
                )
                accepted.append(each)
        self.passkeys = None if passkeys is None else accepted
        if was_on != (passkeys is not None):
            rules = [set_prompt_rules(session, passkeys=not was_on) for session in self.page.sessions]
            await asyncio.gather(*rules, return_exceptions=True)

    def _on_change(self, event: Json) -> None:
        if self.passkeys is None or event["authenticatorId"] != self._authenticator:
            return
        credential = event.get("credential")
        changed = credential["credentialId"] if credential else event["credentialId"]
        self.passkeys = [each for each in self.passkeys if each.credential_id != changed]
        if credential:
            new = msgspec.convert(credential, Passkey)
            # An authenticator keeps one discoverable passkey for each account of a site.
            self.passkeys = [each for each in self.passkeys if not _is_same_account(each, new)] + [new]
        with suppress(Failure):
            auth_file.update(self.page.folder, self.page.target, passkeys=self.passkeys)


def _is_same_account(one: Passkey, other: Passkey) -> bool:
    both_discoverable = one.is_resident_credential and other.is_resident_credential
    return both_discoverable and (one.rp_id, one.user_handle) == (other.rp_id, other.user_handle)
