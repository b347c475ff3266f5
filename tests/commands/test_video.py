"""Secrets are written in green here, so a frame with no green in it shows none."""

import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from chrome_agent.page.video.job import Job, Progress
from chrome_agent.store import files
from tests.support.agent import eventually, verdict
from tests.support.pictures import count, frames

STYLE = "<style>body,input{font:bold 28px sans-serif;color:#0f0;margin:0}button,iframe{position:absolute;border:0}</style>"


def test_a_video_across_cli_verbs_marks_clicks_and_shows_no_secret(home, site, tmp_path):
    def run(*words):
        reply = home.json(*words, env={"CHROME_AGENT_RESIDENT": "0"})
        assert reply["ok"], reply
        return reply

    echo = site.page(f"{STYLE}<p style=margin:0>open-sesame <span style=color:blue>Done</span>")
    inner = site.page(f"{STYLE}<button style='width:100px;height:100px'>Dead</button>")
    run(
        "goto",
        site.origin
        + site.page(f"{STYLE}<input id=a><iframe src=$OTHER{inner} style='left:400px;top:200px'></iframe>"),
    )
    path = run("record", "start", "--out", tmp_path / "run.mp4", "--fps", "4")["path"]
    assert home.json("record", "start")["code"] == "busy"
    assert run("fill", "--selector", "#a", "open-sesame", "--secret")["next"] == "proceed"
    assert verdict(run("click", "--selector", "button", "--frame", "iframe"))[0] == "no_effect"
    run("goto", site.other + echo)
    stopped = run("record", "stop")
    assert (stopped["stopped_by"], stopped["clicks"]) == ("stop", 1)
    assert Path(path).stat().st_mode & 0o777 == 0o600
    text = frames(path, (0, 0, 300, 40))
    assert len(text) == stopped["seconds"] * 4
    assert not any(count(frame, (0, 255, 0), 110) for frame in text)
    assert count(text[-1], (0, 0, 255), 90) > 50
    assert any(count(frame, (95, 99, 104), 12) == 400 for frame in frames(path, (300, 8, 20, 20)))
    marked = [count(frame, (255, 32, 64), 70) > 50 for frame in frames(path, (418, 218, 64, 64))]
    assert any(marked) and not marked[0]
    assert run("eval", "CSS.highlights.size")["result"] == 0
    assert home.json("record", "stop")["code"] == "not_found"


def test_it_stops_when_forgotten_and_plays_after_a_crash(agent):
    agent.open("<p>Still")
    (folder,) = agent.home.path.glob("profiles/default/pages/default")
    agent.record(action="start", idle_seconds=1)
    eventually(lambda: not Job(folder).running)
    stopped = agent.record(action="stop")
    assert stopped["stopped_by"] == "idle" and frames(stopped["path"], (0, 0, 2, 2))

    path = agent.record(action="start")["path"]

    def playable():
        with suppress(subprocess.CalledProcessError):
            return frames(path, (0, 0, 2, 2))

    eventually(playable, 40)
    for process in reversed(psutil.Process(agent.process.pid).children(recursive=True)):
        with suppress(psutil.Error):
            if process.name() == "ffmpeg":
                recorder = process.parent()
                recorder.kill()
                process.kill()
    assert agent.record(action="stop")["stopped_by"] == "crash"
    assert playable()


def test_the_sample_opens():
    assert (
        files.load(Path(__file__).parent.parent / "samples/video-v1.json", Progress, 1).stopped_by == "idle"
    )
