"""The `upload` command, which gives files to a file input or a file chooser."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from chrome_agent.actions.widgets import file_input as uploading
from chrome_agent.commands.base.common import TargetedActionRequest, run_gesture
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.errors import Failure
from chrome_agent.verdict.report import ActionReport

_MAX_FOLDER_FILES = 10_000


class UploadRequest(TargetedActionRequest, frozen=True, kw_only=True):
    """Give files to a file input, or to the chooser that the target opens."""

    files: Annotated[
        str | Annotated[list[str], Meta(min_length=1, max_length=1000)],
        Meta(description="Paths, from the caller's directory; a folder for an input that takes one."),
    ]


@command("upload", CliSpec("upload --uid n12 photo.jpg", ("files",)), group="Act", acts=True)
async def upload(request: UploadRequest, context: CommandContext) -> ActionReport:
    names = [request.files] if isinstance(request.files, str) else request.files
    return await run_gesture(
        request, context, uploading.Upload(request, [_upload_source(context, name) for name in names])
    )


def _upload_source(context: CommandContext, name: str) -> uploading.UploadSource:
    path = context.resolve_path(name)
    if not os.path.isdir(path):
        return uploading.UploadSource(_require_readable(path), [path.name])
    names = []
    for folder, folders, files in os.walk(path):
        if link := next((each for each in folders if Path(folder, each).is_symlink()), None):
            raise Failure(
                "bad_request", f"{Path(folder, link)} is a link to a folder.", "Upload a copy without it."
            )
        for file in files:
            file_path = _require_readable(context.resolve_path(os.path.join(folder, file)))
            names.append(file_path.relative_to(path.parent).as_posix())
        if len(names) > _MAX_FOLDER_FILES:
            raise Failure(
                "too_large", f"{path} has over {_MAX_FOLDER_FILES} files.", "Give a smaller folder."
            )
    if not names:
        raise Failure("bad_request", f"{path} is a folder with no files in it.", "Give a file's path.")
    return uploading.UploadSource(path, names)


def _require_readable(path: Path) -> Path:
    """Check the file first, since Chrome would upload a missing file as an empty one."""
    if not os.path.exists(path):
        raise Failure("not_found", f"There is no file {path}.", "Check the path; nothing was sent.")
    if not path.is_file():
        raise Failure("bad_request", f"{path} is not an ordinary file.", "Copy its content to one.")
    if not os.access(path, os.R_OK):
        raise Failure("io", f"{path} cannot be read.", "Check its permissions.")
    return path
