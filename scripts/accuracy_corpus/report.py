"""What a run prints."""

import json
from collections import Counter

from .case import Case
from .judge import Outcome
from .trial import Result

ESSENTIALS = "code error verdict verdict_reason next value messages alerts invalid values_lost pending errors"


def print_result(name: str, case: Case, result: Result, *, verbose: bool) -> None:
    if result.outcome is Outcome.RIGHT and not verbose:
        return
    shown = result.reply if verbose else {k: result.reply[k] for k in ESSENTIALS.split() if k in result.reply}
    print(f"{result.outcome.value}: {name} ({'refused' if case.refused else 'accepted'} by the page)")
    if result.note:
        print(f"    {result.note}")
    print(f"    > {json.dumps(case.action, ensure_ascii=False)}")
    print(f"    < {json.dumps(shown, ensure_ascii=False)[: None if verbose else 500]}", flush=True)


def print_table(scores: dict[str, Counter[Outcome]]) -> None:
    total = sum(scores.values(), Counter[Outcome]())
    print(f"\n{'':24}" + "".join(f"{outcome.value:>15}" for outcome in Outcome))
    for name, counts in [*scores.items(), ("total", total)]:
        print(f"{name:24}" + "".join(f"{counts[outcome]:>15}" for outcome in Outcome))
    if judged := total.total() - total[Outcome.BROKEN]:
        print(f"\n{total[Outcome.RIGHT]} of {judged} right ({total[Outcome.RIGHT] / judged:.1%}).")
