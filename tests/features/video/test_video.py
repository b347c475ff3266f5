"""Secrets are written in green here, so a frame with no green in it shows none."""

import subprocess
from contextlib import suppress

import psutil
import pytest

from chrome_agent.features.video.recorder_process import RecorderProcess, RecordingStatus
from chrome_agent.store import files
from tests.support.agent import eventually, verdict
from tests.support.paths import SAMPLES
from tests.support.pictures import count, frames

GREEN, BLUE, GREY, RING = (0, 255, 0), (0, 0, 255), (95, 99, 104), (255, 32, 64)
STYLE = "<style>body,input{font:bold 28px sans-serif;color:#0f0;margin:0}button,iframe{position:absolute;border:0}</style>"


def so_far(path, box):
    """The frames of a video that is still being written."""
    try:
        return frames(path, box)
    except subprocess.CalledProcessError:
        return []


@pytest.mark.slow
def test_a_video_outlasts_its_starter_marks_clicks_and_shows_no_secret(agent, site, tmp_path):
    page, path, line = {"page": "filmed"}, tmp_path / "run.mp4", (0, 0, 300, 40)
    start = ("record", "start", "--out", path, "--fps", 4, "--page", "filmed")
    assert agent.home.json(*start, env={"CHROME_AGENT_RESIDENT": "0"})["path"] == str(path)
    agent.refused("record", "busy", action="start", **page)

    inner = site.page(f"{STYLE}<button style='width:100px;height:100px'>Dead</button>")
    agent.open(f"{STYLE}<input id=a><iframe src=$OTHER{inner} style='left:400px;top:200px'></iframe>", **page)
    assert agent.fill(selector="#a", value="filmed-sesame", secret=True, **page)["next"] == "proceed"
    assert verdict(agent.click(selector="button", frame="iframe", **page))[0] == "no_effect"
    eventually(lambda: any(count(frame, GREY, 12) == 400 for frame in so_far(path, (300, 8, 20, 20))))
    echo = site.page(f"{STYLE}<p style=margin:0>filmed-sesame <span style=color:blue>Done</span>")
    agent.goto(url=site.other + echo, **page)
    eventually(lambda: any(count(frame, BLUE, 90) > 50 for frame in so_far(path, line)))

    stopped = agent.record(action="stop", **page)
    assert agent.js("CSS.highlights.size", **page) == 0
    agent.refused("record", "not_found", action="stop", **page)
    agent.tabs(action="close", **page)
    assert (stopped["stopped_by"], stopped["clicks"], path.stat().st_mode & 0o777) == ("stop", 1, 0o600)
    text = frames(path, line)
    assert len(text) == stopped["seconds"] * 4
    assert not any(count(frame, GREEN, 110) for frame in text)
    marked = [count(frame, RING, 70) > 50 for frame in frames(path, (418, 218, 64, 64))]
    assert any(marked) and not marked[0]


@pytest.mark.slow
def test_it_stops_when_forgotten_and_plays_after_a_crash(agent):
    agent.open("<p>Still")
    path = agent.record(action="start")["path"]
    agent.record(action="start", idle_seconds=1, page="forgotten")
    eventually(lambda: not RecorderProcess(agent.home.path / "profiles/default/pages/forgotten").running)
    stopped = agent.record(action="stop", page="forgotten")
    agent.tabs(action="close", page="forgotten")
    assert stopped["stopped_by"] == "idle" and frames(stopped["path"], (0, 0, 2, 2))

    eventually(lambda: so_far(path, (0, 0, 2, 2)), 40)
    for process in reversed(psutil.Process(agent.process.pid).children(recursive=True)):
        with suppress(psutil.Error):
            if process.name() == "ffmpeg":
                recorder = process.parent()
                recorder.kill()
                process.kill()
    assert agent.record(action="stop")["stopped_by"] == "crash"
    assert frames(path, (0, 0, 2, 2))


def test_the_sample_opens():
    assert files.load(SAMPLES / "video-v1.json", RecordingStatus, 1).stopped_by == "idle"
