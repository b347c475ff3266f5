"""Runs an analysis in the test's own process."""

import pytest

from chrome_agent.analysis.analyzers import analyze
from chrome_agent.analysis.jobs import AnalysisJob
from chrome_agent.errors import Failure
from tests.support.tiers import slow

SEEDS = [0, *map(slow, range(1, 10))]


def findings(kind, *inputs, descriptor=None, whole=True, limit=10**6, **options):
    data = [each.encode() if isinstance(each, str) else each for each in inputs]
    return analyze(
        AnalysisJob(kind=kind, inputs=data, options=options, descriptor=descriptor, whole=whole, limit=limit)
    )


def result(kind, *inputs, **options):
    return findings(kind, *inputs, **options).result


def refusal(kind, *inputs, **options):
    with pytest.raises(Failure) as caught:
        findings(kind, *inputs, **options)
    return caught.value


def damage(random, data):
    """`data` with a few bytes changed, inserted or cut off."""
    data = bytearray(data)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(data) + 1)
        data[at : at + random.choice([0, 1, 1, 1, len(data)])] = random.randbytes(random.choice([0, 1, 1, 2]))
    return bytes(data)
