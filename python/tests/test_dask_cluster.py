"""`ocelli.dask` and its example on two worker processes."""

import csv
import os
import runpy
import sys
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client

import ocelli
import ocelli.dask


@pytest.fixture(scope="module")
def client():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        yield client


@pytest.fixture
def mask(rng):
    return rng.random((30, 31, 32)) < 0.25


@pytest.mark.parametrize("derive", [lambda x: x, lambda x: x.persist(), lambda x: x.rechunk(16, method="p2p")])
def test_a_chain_of_operations_equals_that_in_memory(derive, client, mask):
    def chain(module, mask):
        labels, count = module.label(module.fill_holes(module.dilate(mask, ocelli.rect((1, 1, 2))), 6), 6)
        labels = module.drop_small(labels, 3)
        return labels, count, module.regionprops_table(labels)

    got = dask.compute(*chain(ocelli.dask, derive(da.from_array(mask, (11, 20, 32)))))
    np.testing.assert_equal(got, chain(ocelli, mask))


@pytest.mark.parametrize("reading", [1, 2])
def test_the_labels_survive_a_worker_that_dies_in_either_pass(reading, client, mask, tmp_path):
    tally = tmp_path / "tally"

    def read(chunk, block_id):
        if block_id == (1, 1, 1):
            with tally.open("a") as file:
                file.write(".")
            if tally.stat().st_size == reading:
                os._exit(1)
        return chunk

    client.wait_for_workers(2, timeout=60)
    before = set(client.run(os.getpid).values())
    got = dask.compute(*ocelli.dask.label(da.from_array(mask, 11).map_blocks(read, meta=mask), 6))
    np.testing.assert_equal(got, ocelli.label(mask, 6))
    client.wait_for_workers(2, timeout=60)
    assert len(before - set(client.run(os.getpid).values())) == 1


@pytest.mark.parametrize("where", ["threads", "cluster", "costs"])
def test_the_example_stores_the_labels_and_their_table(where, client, tmp_path, monkeypatch):
    flags = {"threads": [], "cluster": ["--address", client.scheduler.address], "costs": ["--costs"]}[where]
    monkeypatch.setattr(sys, "argv", ["volume.py", str(tmp_path), "--side", "60", "--chunk", "32", *flags])
    with dask.config.set(scheduler="threads"):
        runpy.run_path(str(Path(__file__).parents[1] / "examples/volume.py"), run_name="__main__")
    want, count = ocelli.label(zarr.open_array(tmp_path / "sample.zarr")[:], 26)
    assert count > 10 and (zarr.open_array(tmp_path / "labels.zarr")[:] == want).all()
    with (tmp_path / "table.csv").open() as file:
        assert [float(row["area"]) for row in csv.DictReader(file)] == np.bincount(want.ravel())[1:].tolist()
