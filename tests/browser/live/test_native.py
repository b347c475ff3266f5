import json

import pytest

from chrome_agent.browser.live import native


@pytest.mark.parametrize("letter", ["a", '"', "\x01", "😀"])
@pytest.mark.parametrize("length", [1, native.MAX_MESSAGE_BYTES + 1])
def test_no_piece_is_over_chromes_limit_and_none_is_lost(letter, length):
    pieces = []
    for frame in native.encode_chunks(10**9, letter * length):
        assert (
            native.LENGTH.unpack(frame[:4]) == (len(frame) - 4,)
            and len(frame) - 4 <= native.MAX_MESSAGE_BYTES
        )
        pieces.append(json.loads(frame[4:]))
    assert "".join(piece["text"] for piece in pieces) == letter * length
    assert [piece["more"] for piece in pieces] == [True] * (len(pieces) - 1) + [False]
