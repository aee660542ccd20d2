"""Merges over each kind of connection, among members that are threads of this process."""

import operator
import shutil
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import dask
import distributed
import numpy as np
import pytest

from boostcore._cluster.channels import LARGEST_KEPT_BUFFER
from boostcore._cluster.exchange import Abandoned, Links


def self_signed(folder):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    pem, key = str(folder / "certificate.pem"), str(folder / "key.pem")
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-keyout", key, "-out", pem], check=True, capture_output=True)
    files = {
        f"tls_{role}_{kind}": path
        for role in ("client", "scheduler", "worker")
        for kind, path in {"cert": pem, "key": key}.items()
    }
    return distributed.Security(require_encryption=True, tls_ca_file=pem, **files)


@pytest.fixture(scope="module", params=["tcp", "tls", "inproc"])
def local(request, tmp_path_factory):
    options = {"protocol": request.param, "dashboard_address": "127.0.0.1:0", "processes": False}
    if request.param != "inproc":
        options["host"] = "127.0.0.1"
    if request.param == "tls":
        options["security"] = self_signed(tmp_path_factory.mktemp("keys"))
    with distributed.LocalCluster(n_workers=1, **options) as started:
        yield started


@pytest.fixture
def team_of(local):
    worker, members = local.workers[0], []

    async def meet(size):
        name = uuid.uuid4().hex
        members.extend(Links(worker, name, rank, size) for rank in range(size))
        for links in members:
            await links.open([worker.address] * size)
        return members

    yield lambda size: local.sync(meet, size)
    while members:
        worker.loop.add_callback(members.pop().close)


def merged(members, value_of, combine):
    with ThreadPoolExecutor(len(members)) as threads:
        ranks = range(len(members))
        return list(threads.map(lambda rank: members[rank].merge(value_of(rank), combine), ranks))


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 13])
def test_a_merge_gives_every_member_each_value_once(team_of, size):
    members = team_of(size)
    first, *others = merged(members, lambda rank: [rank], operator.add)
    assert sorted(first) == list(range(size)) and all(own == first for own in others)
    for own in merged(members, lambda rank: np.full(3, 1 << rank), np.add):
        assert own.tolist() == [2**size - 1] * 3


def test_messages_of_any_length(team_of):
    members = team_of(3)
    for length in (0, 1, 30_000, LARGEST_KEPT_BUFFER // 8 + 1, 5):
        values = np.arange(length)
        for combine in (np.add, operator.add):
            for own in merged(members, lambda rank, values=values: values * rank, combine):
                np.testing.assert_array_equal(own, 3 * values)


def test_a_member_may_work_for_longer_than_the_tcp_timeout(local, team_of):
    if not local.scheduler_address.startswith("tcp"):
        pytest.skip("one kind of socket is enough")
    with dask.config.set({"distributed.comm.timeouts.tcp": "11s"}):  # the least that Dask takes
        members = team_of(2)
    found = merged(members, lambda rank: time.sleep(14 * rank) or np.ones(1 << 20), np.add)
    assert (np.array(found) == 2).all()


@pytest.mark.parametrize("closed", [0, 1], ids=["itself", "its neighbour"])
def test_closing_frees_a_member_that_waits(local, team_of, closed):
    members = team_of(2)
    local.loop.add_callback(local.loop.call_later, 0.1, members[closed].close)
    with pytest.raises(Abandoned):
        members[0].merge(np.ones(1 << 20), np.add)
