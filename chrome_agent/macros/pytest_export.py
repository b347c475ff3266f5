"""Writing a macro as a test for the pytest plugin's `chrome_page` fixture."""

import keyword
import re
from collections.abc import Callable, Mapping
from typing import Any

from chrome_agent.errors import Failure
from chrome_agent.macros import binding, guards, placeholders, python_source, text_patterns
from chrome_agent.macros.format import Macro, Step
from chrome_agent.macros.placeholders import Language
from chrome_agent.macros.python_source import INDENT, Call, Code, identifier, string
from chrome_agent.types import Json
from chrome_agent.verdict.rules import RULES

_FIXTURE = "chrome_page"
_RESERVED_NAMES = (_FIXTURE, "os", "re", "quote", "css_escape", "reply", "dialogs", "l")
_FIRST_ARGUMENTS = {"goto": "url", "navigate_and_read": "url", "assert": "what", "press": "key"}
_NAVIGATIONS = ("goto", "back", "forward", "reload")
_FAILURES = ("request_failed", "page_threw", "page_alerted")
_TARGET_WAIT_S = 10
_GUARD_WAIT_S = 5
_GAP_REGEXES = {"any": ".*", "date": ".+", "id": r"\S+", "count": r"[1-9][\d.,]*", "number": r"\d[\d.,]*\w*"}
_IMPORTS = {"os": "import os", "re": "import re", "quote": "from urllib.parse import quote"}
_CSS_ESCAPE = r"""def css_escape(text):
    return re.sub(r"^\d|[^\w-]", lambda match: f"\\{ord(match[0]):06x} ", text)"""


class PytestWriter:
    def __init__(self, macro: Macro, values: Mapping[str, str], takes_within: Callable[[str], bool]) -> None:
        """`values` are written into the test. Other parameters come from their default or the environment."""
        self.warnings: list[str] = []
        self._macro, self._takes_within = macro, takes_within
        self._params = binding.validated_params(macro)
        binding.resolve_values(macro.name, self._params, dict.fromkeys(self._params, "") | dict(values))
        defaults = {
            name: each.default for name, each in self._params.items() if isinstance(each.default, str)
        }
        self._values = defaults | dict(values)
        for name, value in self._values.items():
            if self._params[name].secret and value and not value.startswith(placeholders.SOURCE_PREFIXES):
                raise Failure(
                    "bad_request",
                    f"{name} is a secret, so its value cannot be written into a test.",
                    f"Give its source, as in --var {name}=env:NAME.",
                )
        # The Python variable for each parameter and each popup that the test has used so far.
        self._variables: dict[str, str] = {}
        self._pages: dict[str, str] = {}
        self._helpers: set[str] = set()

    def source(self) -> str:
        body, has_navigated = [], False
        for index, step in enumerate(self._macro.steps):
            if step.fallbacks:
                self.warnings.append(f"The fallbacks of step {index} are not in the test.")
            body += self._step_lines(step, waits=has_navigated)
            has_navigated = step.do["cmd"] in _NAVIGATIONS or step.expect.verdict == "navigated"
            body += [""] * (has_navigated and index > 0)
        assignments = [line for name in list(self._variables) for line in self._assignment(name)]
        header = f"def test_{identifier(self._macro.name)}({_FIXTURE}):"
        imports = [line for name, line in _IMPORTS.items() if name in self._helpers]
        title = re.sub(r"[^\w .-]", "_", self._macro.name, flags=re.ASCII)[:40]
        top = "\n\n".join(
            filter(None, [f'"""Exported from the chrome-agent macro {title}."""', "\n".join(imports)])
        )
        test = "\n".join([header, *assignments, *[""] * bool(assignments), *body]).rstrip()
        return "\n\n\n".join([top, *[_CSS_ESCAPE] * ("css_escape" in self._helpers), test]) + "\n"

    def _step_lines(self, step: Step, *, waits: bool) -> list[str]:
        """`waits`: the page is new, so the step's target may not have been drawn yet."""
        request, expect = placeholders.map_strings(step.do, lambda text, *_: text), step.expect
        if request["cmd"] == "assert":
            request.setdefault("within", _GUARD_WAIT_S)
        elif waits and request.keys() & {"selector", "name"} and self._takes_within(request["cmd"]):
            request.setdefault("within", _TARGET_WAIT_S)
        patterns = [*(expect.shows or ()), *filter(None, [expect.heading])]
        # `expect` also sees a message that has gone again, but takes only plain text.
        plain = next((each for each in patterns if not text_patterns.GAP.search(each)), None)
        if plain and "text" not in request.get("expect", {}):
            request["expect"] = request.get("expect", {}) | {"text": plain}
            patterns.remove(plain)
        page = {key: request[key] for key in ("page",) if key in request}
        reasons = _allowed_reasons(step)
        prefix = "reply = " if step.opens or expect.downloaded else ""
        lines = (
            python_source.lines(Call(f"{_FIXTURE}.allow", reasons), INDENT, "with ", ":") if reasons else []
        )
        lines += python_source.lines(self._call(request), INDENT * (1 + bool(reasons)), prefix)
        lines += [f"{INDENT}assert reply.downloaded"] * bool(expect.downloaded)
        for index, name in enumerate(step.opens):
            self._pages[name] = self._new_variable("popup")
            lines.append(f"{INDENT}{self._pages[name]} = reply.opened[{index}].page")
        checks = [check for _, _, check in guards.page_assertions(expect)]
        checks += [{"cmd": "assert", "what": "text", **_text_comparison(each)} for each in patterns]
        for check in checks:
            if not self._binds_frames():
                check.pop("frame", None)
            lines += python_source.lines(self._call(check | page | {"within": _GUARD_WAIT_S}), INDENT)
        return lines + self._dialog_lines(expect.dialog_closed, page)

    def _dialog_lines(self, pattern: str | None, page: Json) -> list[str]:
        title = max(text_patterns.GAP.split(pattern or "")[::2], key=len).strip()
        if not title:
            return []
        call = self._call({"cmd": "inspect", "filter": "dialog,alertdialog", **page})
        check = f"{INDENT}assert {self._text(title, 'text').source} not in dialogs"
        return [*python_source.lines(call, INDENT, "dialogs = ", ".snapshot"), check]

    def _binds_frames(self) -> bool:
        return any(step.do["cmd"] == "frame" for step in self._macro.steps)

    def _call(self, request: Json) -> Call:
        for field, key in placeholders.typed_fields(request):
            secrets = [
                name for name in placeholders.PLACEHOLDER.findall(field[key]) if self._params[name].secret
            ]
            if secrets and key in ("value", "password") and placeholders.PLACEHOLDER.fullmatch(field[key]):
                del field[key]
                field["value_from"] = placeholders.escape_placeholders(self._source_of(secrets[0]))
            elif secrets and key not in ("key", "password"):
                field["secret"] = True
        cmd, page = request["cmd"], request.get("page")
        keys: dict[str, Any] = placeholders.map_strings(
            request, lambda text, _, language: self._text(text, language)
        )
        del keys["cmd"]
        if page in self._pages:
            keys["page"] = Code(self._pages[page])
        first = [keys.pop(_FIRST_ARGUMENTS[cmd])] if _FIRST_ARGUMENTS.get(cmd) in keys else []
        return Call(f"{_FIXTURE}.{_python_name(cmd)}", first, [(_python_name(k), v) for k, v in keys.items()])

    def _text(self, text: str, language: Language) -> Code:
        parts: list[str | Code] = []
        for index, part in enumerate(placeholders.PLACEHOLDER.split(text)):
            if index % 2 == 0:
                parts.append(placeholders.substitute({"text": part}, {})["text"])
                continue
            if part not in self._variables:
                self._variables[part] = self._new_variable(part)
            parts.append(self._escaped(self._variables[part], language, text, is_first=parts == [""]))
        return string(parts, is_regex=language in ("regex", "url_regex"))

    def _escaped(self, variable: str, language: Language, text: str, *, is_first: bool) -> Code:
        """The variable, escaped as a run would escape its value."""
        if language == "regex":
            self._helpers.add("re")
            return Code(f"re.escape({variable})")
        if language == "url_regex":
            self._helpers |= {"re", "quote"}
            return Code(f"re.escape(quote({variable}))")
        if language == "url" and not is_first:
            self._helpers.add("quote")
            return Code(f"quote({variable}, safe='{':' * ('://{{' in text)}')")
        if language == "url_part":
            self._helpers.add("quote")
            return Code(f"quote({variable}, safe=':/').replace('%20', '*')")
        if language == "css" and not placeholders.PLACEHOLDER.fullmatch(text):
            self._helpers |= {"re", "css_escape"}
            return Code(f"css_escape({variable})")
        return Code(variable)

    def _new_variable(self, name: str) -> str:
        return identifier(name, [*_RESERVED_NAMES, *self._variables.values(), *self._pages.values()])

    def _source_of(self, secret: str) -> str:
        return self._values.get(secret) or f"env:{identifier(secret).upper()}"

    def _assignment(self, name: str) -> list[str]:
        param, value = self._params[name], self._values.get(name)
        variable = identifier(name).upper()
        if param.secret:
            kind, _, variable = self._source_of(name).partition(":")
            if kind != "env":
                raise Failure(
                    "bad_request",
                    f"{name} names a vault, which can only give the whole value of a field that is filled.",
                    f"Give --var {name}=env:NAME, or make the step a fill.",
                )
            variable, value = f"CHROME_AGENT_SECRET_{variable}", None
        else:
            variable = f"CHROME_AGENT_VAR_{variable}"
        if value is not None:
            return python_source.lines(value, INDENT, f"{self._variables[name]} = ")
        self._helpers.add("os")
        key = string([variable]).source
        read = f"os.environ[{key}]" if param.required else f'os.environ.get({key}, "")'
        return [f"{INDENT}{self._variables[name]} = {read}"]


def _allowed_reasons(step: Step) -> list[str]:
    """The doubtful verdicts that the step is known to give."""
    expect, reasons = step.expect, [step.recorded_reason or "", *step.tolerate]
    if not any(reasons) and expect.next not in (None, "proceed"):
        reasons = [
            rule.reason
            for rule in RULES
            if rule.next == expect.next
            and expect.verdict in (None, rule.verdict)
            and rule.reason not in (*_FAILURES, "document_replaced")
        ]
    return list(dict.fromkeys(filter(None, reasons)))


def _text_comparison(pattern: str) -> Json:
    parts = text_patterns.GAP.split(pattern)
    if len(parts) == 1:
        return {"contains": pattern}

    def literal(text: str) -> str:
        return re.sub(r"\s+", r"\\s*", re.sub(r"([.^$*+?()\[\]{}|\\])", r"\\\1", text))

    def regex_for(index: int, part: str) -> str:
        if index % 2:
            return _GAP_REGEXES[part]
        source = placeholders.map_plain_text(part, lambda text: literal(text.replace("{{!", "{{")))
        # The noun after a number may be singular or plural.
        is_counted = index > 0 and parts[index - 1] in text_patterns.NUMERIC_GAPS
        return re.sub(r"^(\\s\*[a-z]{3,}?)(?:ies|[sy])?\b", r"\1\\w*", source) if is_counted else source

    return {"matches": "".join(regex_for(index, part) for index, part in enumerate(parts))}


def _python_name(key: str) -> str:
    name = key.replace("-", "_")
    if not (name.isascii() and name.isidentifier()):
        raise Failure("bad_request", f"{key[:80]!r} is not a command or a key.", "Correct the macro.")
    return name + "_" * keyword.iskeyword(name)
