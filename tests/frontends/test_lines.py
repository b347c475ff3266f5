import itertools
import random

import pytest

from chrome_agent.frontends.lines import read_lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_however_the_stream_is_cut(encoding):
    dice = random.Random(encoding)
    for _ in range(300):
        lines = [
            "{" + "".join(dice.choices('ab "é\u0a0a🙂\u2028', k=dice.randrange(30)))
            for _ in range(dice.randrange(1, 6))
        ]
        data = (dice.choice(["\n", "\r\n", "\n \n"]).join(lines) + dice.choice(["", "\n"])).encode(encoding)
        cuts = sorted({0, len(data), *dice.choices(range(len(data)), k=dice.randrange(12))})
        chunks = iter([data[start:end] for start, end in itertools.pairwise(cuts)])
        expected = [line.encode() if len(line.encode()) <= 40 else None for line in lines]
        assert list(read_lines(lambda chunks=chunks: next(chunks, b""), limit=40)) == expected
