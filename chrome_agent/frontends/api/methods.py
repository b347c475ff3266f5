"""A method for each command, made from its declaration. Editors read the generated methods.pyi instead."""

from collections.abc import Callable
from typing import Any

from chrome_agent.commands.base.declaration import Command, commands
from chrome_agent.commands.base.settings import Envelope
from chrome_agent.engine.decode import fields_by_key
from chrome_agent.frontends.api.replies import python_name


class Commands:
    pass


class AsyncCommands:
    pass


def positional_keys(command: Command) -> list[str]:
    """The keys that may be given by position: the CLI's positional arguments, or else the required ones."""
    request_fields = fields_by_key(command.request)
    return [key for key in command.cli.positional if key in request_fields] or [
        key for key in request_fields if request_fields[key].required
    ]


def _make_method(command: Command) -> Callable[..., Any]:
    order = positional_keys(command)
    keys = {python_name(key): key for key in (*fields_by_key(Envelope), *fields_by_key(command.request))}

    def method(self: Any, *values: Any, **named: Any) -> Any:
        # pytest then shows a failure at the test's own line.
        __tracebackhide__ = True
        keywords = {keys.get(name, name): value for name, value in named.items()}
        if len(values) > len(order) or keywords.keys() & order[: len(values)]:
            raise TypeError(f"{command.name}() takes {', '.join(order) or 'nothing'} by position, each once")
        return self.send(command.name, **dict(zip(order, values, strict=False)), **keywords)

    method.__name__, method.__doc__ = python_name(command.name), command.doc
    return method


for _command in commands().values():
    for _owner in (Commands, AsyncCommands):
        setattr(_owner, python_name(_command.name), _make_method(_command))
