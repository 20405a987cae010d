"""A real scheduler with two worker processes, all on loopback."""

import os
import signal
import socket
import sys

import pytest
from distributed import Client, LocalCluster, WorkerPlugin

from segcert import InputError, score
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.documents import digest
from segcert.optimized import cluster as cluster_module
from tests.conformance.scoring.datasets import write_dataset
from tests.optimized.readers.saving import LABELS

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    """The files of each family, with enough images for several tasks, and what one thread makes of them."""
    found = {}
    for family in FAMILIES:
        paths = write_dataset(family, tmp_path_factory.mktemp(family), 600 if family == "instance" else 12)
        found[family] = paths, digest(score(family, *paths, workers=1))
    return found


def fatal_plugin(mark):
    """Kills the first worker that starts a task after it has finished one, and leaves a mark."""

    class Fatal(WorkerPlugin):
        finished = False

        def transition(self, key, start, finish, **_):
            self.finished |= finish == "memory"
            if self.finished and finish == "executing" and not mark.exists():
                mark.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    return Fatal()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_cluster_gives_the_bits_of_one_thread(client, datasets, family):
    paths, expected = datasets[family]
    assert digest(score(family, *paths, client=client)) == expected


def test_bad_input_gives_the_same_message_on_a_worker_in_another_folder(client, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, pred = write_dataset("semantic", tmp_path)
    for name in ("003.png", "009.png"):
        (pred / name).write_bytes((pred / name).read_bytes()[:50])
    local = cli("score", "semantic", "gt", "pred")
    assert local[:2] == (2, "")
    assert local[2].startswith("error: pred/003.png is cut off")
    assert cli("score", "semantic", "gt", "pred", "--scheduler", client.scheduler.address) == local


@pytest.mark.parametrize(
    "family",
    [name if name == "semantic" else pytest.param(name, marks=pytest.mark.slow) for name in FAMILIES],
)
def test_a_worker_that_is_killed_midway_changes_no_bit(client, datasets, family, tmp_path):
    paths, expected = datasets[family]
    client.wait_for_workers(2)
    client.register_plugin(fatal_plugin(tmp_path / "killed"), name="fatal")
    assert digest(score(family, *paths, client=client)) == expected
    assert (tmp_path / "killed").exists()


def test_an_unreachable_scheduler_is_an_input_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            score("semantic", LABELS, LABELS, scheduler=address)


def test_a_scheduler_without_workers_is_an_input_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "WORKER_SECONDS", 0.2)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster, pytest.raises(InputError, match="no worker"):
        score("semantic", LABELS, LABELS, scheduler=cluster.scheduler_address)


def test_a_missing_extra_is_named(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\.\[dask\]"):
        score("semantic", LABELS, LABELS, scheduler=client.scheduler.address)
