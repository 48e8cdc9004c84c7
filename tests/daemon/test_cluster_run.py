"""The real command on a real cluster."""

import asyncio
import json
import shutil
import subprocess

import psutil
import pytest

from tests.support import toy
from tests.support.cluster import Cluster
from tests.support.daemon import alive, count, decided, evolving, heurforge, proposer, query, status, until
from tests.support.endpoint import ScriptedEndpoint
from tests.support.needs import need


@pytest.fixture
def run(tmp_path):
    return asyncio.run(toy.create_run(tmp_path / "run"))


def test_a_run_outlives_a_worker_and_stops_resumably_without_its_scheduler(run, tmp_path):
    need(psutil.cpu_count() >= 2, "two cores")
    with Cluster(tmp_path) as cluster, ScriptedEndpoint(proposer(4)) as server:
        cluster.add_workers("doomed", "survivor")
        flags = ["--model", "m", "--base-url", server.url, "--lineages", 4, "--sandbox", "process"]
        with evolving(run, *flags, "--scheduler", cluster.address, "--evaluations", 24) as daemon:
            until(lambda: decided(run) >= 4 or daemon.poll() is not None)
            live = json.loads(query(run, "SELECT value FROM meta WHERE key = 'live'")[0][0])
            assert sorted(worker["name"] for worker in live["workers"]) == ["doomed", "survivor"]
            doomed = psutil.Process(cluster.processes["doomed"].pid)
            sandboxes = until(lambda: doomed.children(recursive=True))
            doomed.kill()
            assert daemon.wait(300) == 0, daemon.output()
        assert "Worker doomed has left" in daemon.output() and not alive(sandboxes)
        assert decided(run) == len(server.requests) == 24
        assert (
            count(run, "runs WHERE status != 'ok'") == 0 and len(query(run, "SELECT DISTINCT machine FROM runs")) == 2
        )
        assert_each_verdict_rests_on_pairs_from_one_worker(run)

        with evolving(run, *flags, "--scheduler", cluster.address, "--forever") as daemon:
            until(lambda: decided(run) >= 26 or daemon.poll() is not None)
            cluster.processes["scheduler"].kill()
            assert daemon.wait(300) == 1
        assert "has gone" in daemon.output() and "Traceback" not in daemon.output(), daemon.output()
        total = count(run, "candidates") + 1
        assert heurforge("evolve", "tsp", "--run", run, *flags, "--workers", 1, "--evaluations", total).returncode == 0
        assert decided(run) == total


def assert_each_verdict_rests_on_pairs_from_one_worker(run):
    machines = {}
    for solver, instance, seed, machine in query(run, "SELECT solver, instance, seed, machine FROM runs"):
        machines.setdefault((solver, instance, seed), set()).add(machine)
    verdicts = query(
        run, "SELECT json_extract(summary, '$.against'), solver, cases FROM candidates WHERE cases != '[]'"
    )
    assert verdicts
    for parent, child, cases in verdicts:
        assert all(machines[parent, *case] & machines[child, *case] for case in json.loads(cases))


def test_a_detached_run_waits_for_its_first_worker_over_tls(run, tmp_path):
    need(shutil.which("openssl"), "openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=dask"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    files = {"CA_FILE": certificate, "CLIENT__CERT": certificate, "CLIENT__KEY": key}
    env = {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(path) for name, path in files.items()}
    with Cluster(tmp_path, "--tls-ca-file", certificate, "--tls-cert", certificate, "--tls-key", key) as cluster:
        assert cluster.address.startswith("tls://127.0.0.1:")
        cluster.callback(heurforge, "stop", "--run", run, "--force")
        command = ["evolve", "tsp", "--run", run, "--scheduler", cluster.address, "--sandbox", "process"]
        refused = heurforge(*command)
        assert refused.returncode == 1 and "certificates" in refused.stderr and "Traceback" not in refused.stderr
        started = heurforge(*command, "--evaluations", 2, "--detach", env=env)
        assert started.returncode == 0 and "Waiting for a worker" in started.stderr
        cluster.add_workers("late")
        until(lambda: "finished:" in (run / "daemon.log").read_text())
    assert status(run)["evaluations"] == 2
