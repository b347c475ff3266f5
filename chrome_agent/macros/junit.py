"""Rendering a run as JUnit XML: one suite, and a case for each step."""

import re
from xml.etree import ElementTree

from chrome_agent.macros.run_result import RunResult, StepResult, walk_steps

# XML 1.0 has no way to write these characters.
_ILLEGAL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_junit(run: RunResult) -> bytes:
    totals = {
        "name": run.name,
        "tests": str(len(run.steps)),
        "failures": str(run.count("failed")),
        "errors": str(run.count("error")),
        "time": f"{run.seconds:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        totals,
        skipped=str(run.count("skipped")),
        timestamp=run.started.rstrip("Z"),
    )
    for index, step in enumerate(run.steps):
        case = ElementTree.SubElement(
            suite, "testcase", name=f"{index} {step.label}", classname=run.name, time=f"{step.seconds:.3f}"
        )
        if step.state == "skipped":
            ElementTree.SubElement(case, "skipped", message="An earlier step stopped the run.")
        elif step.state != "passed":
            tag = "failure" if step.state == "failed" else "error"
            problem = ElementTree.SubElement(case, tag, message=step.problem, type=step.kind)
            problem.text = "\n".join(filter(None, dict.fromkeys([step.problem, step.cause, step.hint])))
        if output := _output(index, step):
            ElementTree.SubElement(case, "system-out").text = output
    ElementTree.indent(root)
    text = _ILLEGAL.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _output(index: int, step: StepResult) -> str:
    inner = [
        f"{number} {each.label}: {'to check' if each.needs_review else each.state}. {each.cause}".strip()
        for number, each in walk_steps(step.children, f"{index}.")
    ]
    doubt = f"To check: {step.cause}" if step.needs_review else ""
    return "\n".join(filter(None, [step.verdict, doubt, step.note, step.reply.get("delta"), *inner]))
