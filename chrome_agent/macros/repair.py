"""Putting the successors that worked in a run into the macro."""

from collections.abc import Callable, Mapping

import msgspec

from chrome_agent.macros import placeholders, successor
from chrome_agent.macros.format import Macro
from chrome_agent.macros.parameters import Parameterizer
from chrome_agent.macros.runner import ExecutedStep


def repaired_steps(executed: list[ExecutedStep]) -> list[int]:
    """The steps that were run on a successor, and whose guards then held."""
    return [index for index, each in enumerate(executed) if each.tried_successor and each.passed]


def apply_repairs(
    macro: Macro, executed: list[ExecutedStep], values: Mapping[str, str], scrub: Callable[[str], str]
) -> Macro:
    """`values` are those of the run's parameters, apart from secrets."""
    steps = list(macro.steps)
    names = {text: name for name, text in values.items() if text and "." not in name}
    parameterizer = Parameterizer({name: text for text, name in names.items()}, {})
    for index in repaired_steps(executed):
        step, found = steps[index], executed[index].successor
        assert found
        escaped = {key: placeholders.escape_placeholders(text) for key, text in found.target.items()}
        target, _ = parameterizer.apply(escaped, [])
        if inside := successor.target_holders(step.do)[found.position].get("inside"):
            target["inside"] = inside
        steps[index] = msgspec.structs.replace(step, do=successor.retargeted(step.do, found.position, target))
        # A file of an earlier format keeps to that format's keys, so the release that wrote it still runs it.
        if (macro.version or 1) > 1 and found.recorded_target:
            steps[index].recorded_target = successor.without_values(found.recorded_target, names, scrub)
    return msgspec.structs.replace(macro, steps=steps)
