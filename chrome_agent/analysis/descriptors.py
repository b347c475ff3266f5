"""Protocol Buffers with their schema, from a compiled descriptor set."""

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message, message_factory

from chrome_agent.analysis import protobuf
from chrome_agent.errors import Failure
from chrome_agent.store import text
from chrome_agent.types import Json

_COMPILE_HINT = "Make one with protoc --include_imports --descriptor_set_out=api.pb api.proto."


class MessageSchema:
    """One message type of a FileDescriptorSet."""

    def __init__(self, descriptor_set: bytes, name: str | None) -> None:
        self._pool = descriptor_pool.DescriptorPool()
        try:
            files = descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file
            for file in files:
                self._pool.Add(file)
        except (message.DecodeError, TypeError) as error:
            raise Failure(
                "bad_request", f"The descriptor is not a whole descriptor set: {error}.", _COMPILE_HINT
            ) from None
        names = [
            f"{file.package}.{each.name}".lstrip(".")
            for file in files
            if file.package != "google.protobuf"
            for each in file.message_type
        ]
        matches = [each for each in names if name in (None, each, each.rpartition(".")[2])]
        try:
            found = self._pool.FindMessageTypeByName(matches[0] if len(matches) == 1 else name or "")
        except KeyError:
            raise Failure(
                "ambiguous" if matches else "not_found",
                f"The descriptor has {len(matches) or 'no'} messages{f' named {name[:80]}' if name else ''}.",
                f"Give --message one of {', '.join((matches or names)[:30])}." if names else _COMPILE_HINT,
            ) from None
        self.name = found.full_name
        self._class = message_factory.GetMessageClass(found)

    def decode(self, data: bytes) -> Json:
        """The message in protobuf's JSON form. Its fields that the schema lacks are under `(unknown)`."""
        try:
            parsed = self._class.FromString(data)
            result: Json = json_format.MessageToDict(
                parsed, preserving_proto_field_name=True, descriptor_pool=self._pool
            )
        except (message.DecodeError, json_format.Error, TypeError, ValueError) as error:
            # The library's errors have no offset. If the fault is in the wire format, this raises one that has.
            protobuf.read_fields(data)
            raise Failure(
                "bad_request",
                f"The input is protobuf, but not a {self.name}: {error}.",
                "Name another --message, or leave the descriptor out.",
            ) from None
        for field, _ in parsed.ListFields():
            if not field.is_extension:
                parsed.ClearField(field.name)
        if unknown := parsed.SerializePartialToString():
            result["(unknown)"] = protobuf.decode_raw(unknown)
        return result

    def encode(self, json_text: bytes) -> bytes:
        try:
            parsed = json_format.Parse(text.decode(json_text), self._class(), descriptor_pool=self._pool)
            return bytes(parsed.SerializeToString())
        except (json_format.ParseError, message.EncodeError, UnicodeDecodeError) as error:
            raise Failure(
                "bad_request",
                f"The input is not a {self.name} in JSON: {error}",
                "Correct it to fit the schema.",
            ) from None
