"""Choosing the path of an output file, such as a screenshot, a PDF or a download."""

import os
import time
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.errors import Failure
from chrome_agent.store.home import home

Filename = Annotated[str, Meta(description="A name for the file, in the state folder's tmp/.")]
Out = Annotated[str, Meta(description="A path for the file, from the caller's directory.")]


def output_path(
    context: CommandContext, filename: str | None, out: str | None, stem: str, suffix: str
) -> Path:
    if filename is not None and out is not None:
        raise Failure("bad_request", "Both filename and out are given.", "Give one of them.")
    if out is not None:
        path = context.resolve_path(out)
        if path.is_dir():
            raise Failure("bad_request", f"{path} is a folder.", "Give out a file's path.")
        return path
    if filename is None:
        filename = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}{suffix}"
    if not filename.strip(".") or any(char in filename for char in "/\\\0:") or len(filename.encode()) > 200:
        raise Failure("bad_request", f"{filename[:80]!r} is not a plain file name.", "For a path, use out.")
    return home() / "tmp" / (filename if Path(filename).suffix else filename + suffix)
