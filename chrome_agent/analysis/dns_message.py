"""A DNS message, as sent over UDP, TCP or HTTPS."""

import dns.exception
import dns.flags
import dns.message
import dns.opcode
import dns.rcode
import dns.rdataclass
import dns.rdatatype
import dns.rrset

from chrome_agent.analysis.limits import malformed
from chrome_agent.errors import Failure
from chrome_agent.types import Json

_MAX_MESSAGE_BYTES = 65_535


def parse_dns(data: bytes) -> Json:
    if len(data) > _MAX_MESSAGE_BYTES + 2:
        raise malformed("DNS", _MAX_MESSAGE_BYTES, "the end of the message")
    try:
        return _describe(_read(data, 0))
    except Failure:
        # Over TCP, a message comes after its length.
        if int.from_bytes(data[:2]) != len(data) - 2:
            raise
    return _describe(_read(data, 2))


def _read(data: bytes, start: int) -> dns.message.Message:
    try:
        message = dns.message.from_wire(data[start:], keyring=False, continue_on_error=True)
    except (dns.exception.DNSException, ValueError):
        raise malformed("DNS", start, "a header of 12 bytes") from None
    for error in message.errors:
        raise malformed(
            "DNS", start + error.offset, f"the records that the header counts ({error.exception})"
        )
    return message


def _describe(message: dns.message.Message) -> Json:
    result: Json = {
        "id": message.id,
        "opcode": dns.opcode.to_text(message.opcode()),
        "rcode": dns.rcode.to_text(message.rcode()),
        "flags": dns.flags.to_text(message.flags),
        "question": [_owner(each) for each in message.question],
    }
    for name in ("answer", "authority", "additional"):
        if sets := getattr(message, name):
            result[name] = [
                _owner(each) | {"ttl": each.ttl, "data": record.to_text()} for each in sets for record in each
            ]
    if message.edns >= 0:
        options = [each.to_text() for each in message.options]
        result["edns"] = {"version": message.edns, "payload": message.payload, "options": options}
    return result


def _owner(records: dns.rrset.RRset) -> Json:
    return {
        "name": records.name.to_text(),
        "class": dns.rdataclass.to_text(records.rdclass),
        "type": dns.rdatatype.to_text(records.rdtype),
    }
