"""Cutting a stream into messages, each ended by a NUL as on Chrome's own debugging pipe."""


class MessageSplitter:
    def __init__(self) -> None:
        self._partial: list[bytes] = []

    def feed(self, data: bytes) -> list[bytes]:
        """The messages that `data` completes."""
        *messages, rest = data.split(b"\0")
        if messages and self._partial:
            messages[0], self._partial = b"".join([*self._partial, messages[0]]), []
        if rest:
            self._partial.append(rest)
        return messages
