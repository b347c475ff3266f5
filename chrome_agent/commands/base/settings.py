"""The global flags, and the keys that override them for one request."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from chrome_agent.page.options import (
    Budget,
    DialogPolicy,
    DialogText,
    OnIntercept,
    PageOptions,
    SettleMs,
    Verdicts,
)

PageName = Annotated[str, Meta(description="The named page (tab) to use; made on first use.")]
Timeout = Annotated[
    float, Meta(gt=0, le=86_400, description="Seconds that a command may take: 30, or 10 for wait.")
]
Task = Annotated[str, Meta(description="A label for these commands in the activity log.")]
MaxDepth = Annotated[int, Meta(ge=0, description="Levels of the snapshot to show.")]


class Settings(PageOptions, frozen=True, kw_only=True):
    browser: Annotated[str, Meta(description="The named browser, with a profile of its own.")] = "default"
    page: PageName = "default"
    connect: (
        Annotated[str, Meta(description="Attach to a running browser: `auto`, `live[:NAME]`, or its URL.")]
        | None
    ) = None
    connect_header: Annotated[
        tuple[str, ...], Meta(description='"Name: value", for the connection of --connect.')
    ] = ()
    proxy_server: Annotated[str, Meta(description="The proxy to launch the browser with.")] | None = None
    headed: Annotated[bool, Meta(description="Launch the browser with a window.")] = False
    private: Annotated[
        bool, Meta(description="Fail rather than launch the browser with a debugging port.")
    ] = False
    copy_cookies: Annotated[bool, Meta(description="Start with the cookies of your own Chrome profile.")] = (
        False
    )
    chrome_arg: Annotated[tuple[str, ...], Meta(description="A flag to launch the browser with.")] = ()
    timeout: Timeout | None = None
    max_depth: MaxDepth | None = None
    tab: (
        Annotated[str, Meta(description="With --connect live, take this tab: `active`, an id, or text.")]
        | None
    ) = None
    clone_from: (
        Annotated[str, Meta(description="Start a new browser with a copy of this one's logins.")] | None
    ) = None
    ephemeral: Annotated[bool, Meta(description="Delete the browser's profile when it closes.")] = False
    idle_minutes: (
        Annotated[
            float, Meta(ge=0, le=1e9, description="End the browser when idle so long: 30; 0 for never.")
        ]
        | None
    ) = None
    task: Task | None = None
    allow_origin: Annotated[tuple[str, ...], Meta(description="Policy: reach only these origins.")] = ()
    deny_origin: Annotated[tuple[str, ...], Meta(description="Policy: never reach these origins.")] = ()
    no_eval: Annotated[bool, Meta(description="Policy: run none of the caller's scripts.")] = False
    read_only: Annotated[bool, Meta(description="Policy: only open, scroll and read; implies --no-eval.")] = (
        False
    )
    files_root: Annotated[
        tuple[str, ...], Meta(description="Policy: read and write files only under this folder.")
    ] = ()
    debug: Annotated[bool, Meta(description="Log each step and its time to stderr.")] = False
    json: Annotated[bool, Meta(description="Print the pipe's JSON line instead of text.")] = False


class Envelope(msgspec.Struct, frozen=True, kw_only=True):
    """What any request may carry."""

    id: Annotated[Any, Meta(description="Echoed in the reply.")] = None
    page: PageName | None = None
    frame: (
        Annotated[str, Meta(description="The frame that selectors and scripts use: CSS, a uid or `main`.")]
        | None
    ) = None
    timeout: Timeout | None = None
    verdict: Verdicts | None = None
    budget: Budget | None = None
    settle_ms: SettleMs | None = None
    on_intercept: OnIntercept | None = None
    dialog: DialogPolicy | None = None
    dialog_text: DialogText | None = None
    task: Task | None = None
    record: Annotated[str, Meta(description="A file to append this request and its reply to.")] | None = (
        msgspec.field(default=None, name="_record")
    )

    def apply_to(self, settings: Settings) -> Settings:
        overrides = {name: value for name in _OVERRIDES if (value := getattr(self, name)) is not None}
        return msgspec.structs.replace(settings, **overrides) if overrides else settings


_OVERRIDES = tuple(name for name in Envelope.__struct_fields__ if name in Settings.__struct_fields__)
