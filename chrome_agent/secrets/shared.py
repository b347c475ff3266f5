"""Passing secrets on to the later engines of a browser, for as long as that browser runs.

They are kept in a file, encrypted with a key that exists only in the browser's memory: a cookie of an off-the-record
context that has no page. When the browser ends, by whatever cause, the file can no longer be read.
"""

import hashlib
import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store import files
from chrome_agent.store.locks import locked

FILE_NAME = "secrets.jsonl"
VERSION = 1
_KEY_COOKIE = {"name": "key", "domain": "chrome-agent.invalid", "path": "/"}


class _Header(msgspec.Struct):
    version: int
    # The browser context that holds the key.
    context: str


class _Sealed(msgspec.Struct):
    nonce: bytes
    data: bytes


class SharedSecrets:
    """One engine's view of one run of a browser."""

    def __init__(self, folder: Path, root: Session, secrets: Secrets) -> None:
        self._path, self.root, self._secrets = folder / FILE_NAME, root, secrets
        self._key: bytes | None = None
        self._stored: set[str] = set()
        self._size_read = 0
        self._count_saved = 0

    @property
    def has_unread(self) -> bool:
        try:
            return os.stat(self._path).st_size != self._size_read
        except OSError:
            return False

    @property
    def has_unsaved(self) -> bool:
        return len(self._secrets) > self._count_saved

    async def load(self) -> None:
        try:
            content = self._path.read_bytes()
        except FileNotFoundError:
            self._key, self._stored, self._count_saved = None, set(), 0
            return
        header, *lines = content.split(b"\n")
        self._key = self._key or await self._fetch_key(header)
        for line in lines[:-1] if self._key else ():
            with suppress(ValueError):
                sealed = msgspec.json.decode(line, type=_Sealed)
                values = msgspec.json.decode(self._crypt(sealed.nonce, sealed.data), type=list[str])
                self._secrets.add(values)
                self._stored.update(values)
        self._size_read = len(content)

    async def save(self) -> None:
        async with locked(self._path.with_suffix(".lock")):
            if self._key is None or self.has_unread or not self._path.exists():
                await self.load()
            if self._key is None:
                await self._start_file()
            new = [
                each for each in islice(self._secrets, self._count_saved, None) if each not in self._stored
            ]
            if new:
                nonce = os.urandom(16)
                line = msgspec.json.encode(_Sealed(nonce, self._crypt(nonce, msgspec.json.encode(new))))
                with self._path.open("ab") as file:
                    file.write(line + b"\n")
                    self._size_read = file.tell()
            self._stored.update(new)
            self._count_saved = len(self._secrets)

    async def _fetch_key(self, header: bytes) -> bytes | None:
        """None if the file is from an earlier run of the browser, or is damaged."""
        with suppress(CdpError, ValueError, IndexError):
            context = msgspec.json.decode(header, type=_Header).context
            cookies = (await self.root.send("Storage.getCookies", browserContextId=context))["cookies"]
            return bytes.fromhex(cookies[0]["value"])
        return None

    async def _start_file(self) -> None:
        key = os.urandom(32)
        context = (await self.root.send("Target.createBrowserContext"))["browserContextId"]
        cookie = _KEY_COOKIE | {"value": key.hex()}
        await self.root.send("Storage.setCookies", browserContextId=context, cookies=[cookie])
        files.save(self._path, _Header(VERSION, context))
        self._key = key

    def _crypt(self, nonce: bytes, data: bytes) -> bytes:
        """XOR with SHAKE-256 of the key and a nonce that is used once. The standard library has no cipher."""
        assert self._key
        stream = hashlib.shake_256(self._key + nonce).digest(len(data))
        return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))
