"""A real Dask scheduler and workers, all on the loopback interface."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gazeslam
from gazeslam.experiments.execution.workers import open_workers

distributed = pytest.importorskip("distributed")

# The first worker's folder holds `trap`. That worker marks its folder and stalls there, in mid-run.
POLICY = """
import pathlib, time
class Stalling:
    def choose(self, view):
        if pathlib.Path("trap").exists():
            pathlib.Path("caught").touch()
            time.sleep(300)
        return 0.3, 0.0
"""


@pytest.fixture
def cluster(tmp_path):
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with distributed.LocalCluster(**options) as scheduler:
        workers = []
        try:
            for name in ("first", "second"):
                (tmp_path / name).mkdir()
                command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
                command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
                command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path / name}"]
                environment = os.environ | {"PYTHONPATH": str(Path(gazeslam.__file__).parents[1])}
                workers.append(subprocess.Popen(command, cwd=tmp_path / name, env=environment))
            with distributed.Client(scheduler, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_killed_worker_loses_no_result(cluster, tmp_path, monkeypatch):
    address, workers = cluster
    (tmp_path / "first" / "trap").touch()
    (tmp_path / "client").mkdir()
    monkeypatch.chdir(tmp_path / "client")
    Path("stalling.py").write_text(POLICY)

    def kill_first_worker(done, total):
        deadline_s = time.monotonic() + 120
        while done == 1 and not (tmp_path / "first" / "caught").exists():
            assert time.monotonic() < deadline_s, "the first worker was given no run"
            time.sleep(0.05)
        if done == 1:
            workers[0].kill()

    options = {"frames": 12, "settings": {"gaze.policy": "stalling.py:Stalling"}}
    swept = gazeslam.sweep(
        "room", "0-3", scheduler=address, out="sweep", progress=kill_first_worker, **options
    )
    assert workers[0].wait(10) != 0
    assert [row["status"] for row in swept.rows] == ["ok"] * 4
    singles = [gazeslam.run("room", seed, **options).metrics["ate_rmse_m"] for seed in range(4)]
    assert [row["ate_rmse_m"] for row in swept.rows] == singles
    assert (
        list(tmp_path.rglob("metrics.json")) == list(tmp_path.glob("client/sweep/runs/*/metrics.json")) != []
    )


def test_a_run_that_kills_its_worker_is_started_twice(tmp_path):
    def crash():
        with (tmp_path / "starts").open("a") as file:
            file.write("x")
        os._exit(1)

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        # Or a busy machine's cluster gives up on the worker while it restarts.
        pytest.importorskip("dask").config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        open_workers(None, cluster.scheduler_address) as (workers, _),
        pytest.raises(gazeslam.GazeslamError, match="died 2 times"),
    ):
        workers.submit(crash).result(120)
    assert (tmp_path / "starts").read_text() == "xx"
