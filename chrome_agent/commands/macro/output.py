"""Formatting of the `macro` command's replies for the terminal."""

import msgspec

from chrome_agent.macros.format import Macro
from chrome_agent.macros.run_result import as_json, describe_request
from chrome_agent.types import Json


def format_macro_reply(action: str, reply: Json) -> str:
    if action == "list":
        return (
            "" if reply["macros"] else "There are no macros. After a task has worked, run macro record NAME."
        )
    if action == "history":
        lines = [f"{each['index']} {each['do']}: {each['outcome']}" for each in reply["entries"]]
        return "\n".join(lines) or "No command has been run."
    if action == "show":
        return _format_macro(msgspec.convert(reply["macro"], Macro), reply)
    if action == "export":
        return str(reply.get("source") or reply["message"]).rstrip("\n")
    if action == "remove":
        return str(reply["message"])
    count = reply["steps_run"] if action == "run" else reply["steps"]
    steps = f"{count} step{'s' * (count != 1)}"
    steps += f" ({reply['unguarded_steps']} unguarded)" if reply["unguarded_steps"] else ""
    if action == "run":
        lines = [
            f"Ran {reply['macro']}: {steps}" + ", and every guard held" * (reply["unguarded_steps"] < count)
        ]
        lines += [
            f"step {s['step']} used fallback {as_json(s['matched'])}"
            for s in reply["steps"]
            if "matched" in s
        ]
        lines += [
            f"step {s['step']} repaired: now {describe_request(s['successor'])}"
            for s in reply["steps"]
            if s["step"] in reply.get("repaired", ())
        ]
        lines += [f"output: {as_json(each)}" for each in reply.get("output", ())]
        return "\n".join(lines + [f"{key}: {reply[key]}" for key in ("junit", "report") if key in reply])
    past_tense = "Checked" if action == "check" else "Replaced" if reply.get("replaced") else "Recorded"
    lines = [f"{past_tense} {reply['macro']}: {steps}, in {reply['path']}"]
    lines += [f"params: {', '.join(reply['params'])}"] * bool(reply["params"])
    if dropped := reply.get("dropped"):
        lines.append("dropped: " + ", ".join(f"{each['index']} {each['cmd']}" for each in dropped))
    lines += [
        f"refused, so the macro is incomplete: {each['index']} {each['cmd']}: {each['reason']}"
        for each in reply.get("refused", ())
    ]
    return "\n".join(lines)


def _format_macro(macro: Macro, reply: Json) -> str:
    site = f" for {macro.site}" if macro.site else ""
    lines = [
        f"{macro.name}{site}: held {reply.get('held', 0)} of {reply.get('runs', 0)} runs, in {reply['path']}"
    ]
    lines += [macro.description] if macro.description else []
    for name, param in macro.params.items():
        default = f" = {as_json(param.default)}" if isinstance(param.default, str) else ""
        lines.append(f"param {name}{' secret' * param.secret}{default}")
    for index, step in enumerate(macro.steps):
        lines.append(f"{index} {describe_request(step.do)}")
        lines += [f"    or {describe_request(each)}" for each in step.fallbacks]
        if step.expect.names():
            guards = msgspec.to_builtins(step.expect).items()
            expectations = [
                f"{key}={value if isinstance(value, str) else as_json(value)}" for key, value in guards
            ]
            lines.append(f"    expect {' '.join(expectations)}")
        elif not step.guarded:
            lines.append(f"    unguarded{f': {step.unguarded}' if step.unguarded else ''}")
        lines += [f"    known error {as_json(each)}" for each in step.known_errors or ()]
    return "\n".join(lines)
