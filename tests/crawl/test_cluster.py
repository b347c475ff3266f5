import os
import signal

import pytest

from tests.support.agent import Home, eventually
from tests.support.crawl import asked, orders


@pytest.fixture(scope="module")
def cluster(module_home):
    """Two worker processes with a state folder other than the caller's."""
    # Imported here, because every worker of every tier collects this file.
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        env={"CHROME_AGENT_HOME": str(module_home.path)},
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def kill_a_busy_worker(client):
    address = next(address for address, tasks in client.processing().items() if tasks)
    os.kill(client.run(os.getpid, workers=[address])[address], signal.SIGKILL)
    # Its nanny starts another, so the next test has two again.
    eventually(lambda: address not in (workers := client.nthreads()) and len(workers) == 2, 120)


@pytest.mark.slow
def test_reads_survive_a_killed_worker_under_the_callers_policy(crawls, site, cluster, tmp_path):
    crawls.home = Home(tmp_path / "caller")
    crawls.home.path.mkdir()
    (crawls.home.path / "config.toml").write_text(f'[policy]\ndeny_origin = ["{site.other}"]\n')
    rows = [f"{site.origin}/far/{n}?body=tea+{n}{'&hold=far' * (n in (4, 5))}" for n in range(10)]
    flags = ["--do", "text", "--timeout", 100, "--scheduler", cluster.scheduler.address]
    process = crawls.start([*rows, f"{site.other}/far-barred"], *flags)
    eventually(lambda: asked(site, "/far/4") and asked(site, "/far/5"), 120)
    kill_a_busy_worker(cluster)
    site.release("far")
    crawls.finish(process)
    *results, barred = crawls.results()
    assert [each["result"]["text"] for each in results] == [f"tea {n}" for n in range(10)]
    assert len(asked(site, "/far/")) == 11
    assert barred["code"] == "denied" and not asked(site, "/far-barred")
    assert not (crawls.home.path / "profiles").exists()


@pytest.mark.slow
def test_a_macro_row_on_a_killed_worker_is_not_run_again(crawls, site, cluster):
    macro = crawls.order_macro(site, "lost")
    flags = [
        "--macro",
        macro,
        "--files-root",
        crawls.folder,
        "--browser",
        "far",
        "--scheduler",
        cluster.scheduler.address,
    ]
    process = crawls.start(["green", "held", "black", "white"], *flags)
    eventually(lambda: "held" in orders(site, "lost") and crawls.written() == 3, 120)
    kill_a_busy_worker(cluster)
    assert crawls.finish(process)["failures"] == {"unknown": 1}
    site.release("lost")
    assert [each["ok"] for each in crawls.results()] == [True, False, True, True]
    assert orders(site, "lost") == ["black", "green", "held", "white"]
    eventually(lambda: not cluster.cluster.scheduler.extensions["queues"].queues)
