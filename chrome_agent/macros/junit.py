"""A run as JUnit XML: one suite, and a case for each step."""

import re
from xml.etree import ElementTree

from chrome_agent.macros.run_result import RunResult

# XML 1.0 has no way to write these.
_ILLEGAL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_junit(outcome: RunResult) -> bytes:
    totals = {
        "name": outcome.name,
        "tests": str(len(outcome.steps)),
        "failures": str(outcome.count("failed")),
        "errors": str(outcome.count("error")),
        "time": f"{outcome.seconds:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        totals,
        skipped=str(outcome.count("skipped")),
        timestamp=outcome.started.rstrip("Z"),
    )
    for at, row in enumerate(outcome.steps):
        case = ElementTree.SubElement(
            suite, "testcase", name=f"{at} {row.label}", classname=outcome.name, time=f"{row.seconds:.3f}"
        )
        if row.state == "skipped":
            ElementTree.SubElement(case, "skipped", message="An earlier step stopped the run.")
        elif row.state != "passed":
            tag = "failure" if row.state == "failed" else "error"
            problem = ElementTree.SubElement(case, tag, message=row.problem, type=row.kind)
            problem.text = f"{row.problem}\n{row.hint}".strip()
        if said := "\n".join(filter(None, [row.verdict, row.note, row.reply.get("delta")])):
            ElementTree.SubElement(case, "system-out").text = said
    ElementTree.indent(root)
    text = _ILLEGAL.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()
