import logging

import dask
import distributed
import pytest

SETTINGS = {
    # Stealing would move partitions off the workers that the tests put them on.
    "distributed.scheduler.work-stealing": False,
    # On a busy machine, a killed worker takes long to come back.
    "distributed.deploy.lost-worker-timeout": "10m",
}


def start_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="package")
def cluster():
    with (
        dask.config.set(SETTINGS),
        start_cluster(3) as started,
    ):
        yield started


@pytest.fixture(scope="module")
def client(cluster):
    with distributed.Client(cluster) as connected:
        connected.wait_for_workers(3, 120)
        yield connected
