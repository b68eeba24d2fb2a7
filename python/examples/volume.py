"""Labels a Zarr volume of any size, and writes labels.zarr and table.csv to a folder.

    python python/examples/volume.py out
    python python/examples/volume.py out --source brain.zarr --threshold 400 --address tcp://scheduler:8786

It needs `ocelli[dask]` and `zarr`, and `distributed` for a cluster, whose workers must reach the source and the folder.
"""

import argparse
import csv
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.callbacks import Callback
from dask.diagnostics import ProgressBar
from dask.sizeof import sizeof
from dask.utils import key_split

import ocelli
import ocelli.dask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--source", help="a 3-D Zarr array; without it, a sample is made in the folder")
    parser.add_argument("--threshold", type=float, default=0, help="the foreground is what is greater")
    parser.add_argument("--side", type=int, default=400, help="of the sample")
    parser.add_argument("--chunk", type=int, default=200, help="the side of the sample's chunks")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--address", help="of a cluster's scheduler; without it, this process's threads do the work")
    where.add_argument("--costs", action="store_true", help="work on one thread, and print what each step costs")
    args = parser.parse_args()

    folder = args.folder.resolve()
    volume = da.from_zarr(args.source or make_sample(folder / "sample.zarr", args.side, args.chunk))
    labels, count = ocelli.dask.label(volume > args.threshold, connectivity=26)
    table = ocelli.dask.regionprops_table(labels, volume, properties=["label", "area", "centroid", "intensity_mean"])
    stored = labels.to_zarr(folder / "labels.zarr", compute=False)

    # One computation for all three, so that they share the work.
    lazy = stored, count, table
    _, count, table = on_cluster(args.address, lazy) if args.address else with_costs(lazy) if args.costs else here(lazy)

    with (folder / "table.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(table)
        writer.writerows(zip(*table.values(), strict=True))
    print(f"{count:,} components in {volume.size:,} voxels and {volume.npartitions:,} chunks")


def make_sample(path: Path, side: int, chunk: int) -> Path:
    """Stores a volume of balls at random places, of which some overlap."""
    centres = da.random.default_rng(0).integers(5000, size=(side,) * 3, dtype=np.uint16, chunks=chunk) == 0
    ocelli.dask.dilate(centres, ocelli.ball(4)).astype(np.uint8).to_zarr(path)
    return path


def here(lazy: tuple[Any, ...]) -> tuple[Any, ...]:
    with ProgressBar():
        return dask.compute(*lazy)


def on_cluster(address: str, lazy: tuple[Any, ...]) -> tuple[Any, ...]:
    from distributed import Client, progress

    with Client(address) as client:
        futures = client.compute(lazy)
        progress(futures)
        return client.gather(futures)


def with_costs(lazy: tuple[Any, ...]) -> tuple[Any, ...]:
    """Prints each step's tasks, their seconds, and the bytes of their results."""
    steps: dict[str, list[tuple[float, int]]] = defaultdict(list)
    starts = {}

    def begin(key: object, *_: object) -> None:
        starts[key] = time.perf_counter()

    def end(key: object, result: object, *_: object) -> None:
        steps[key_split(key)].append((time.perf_counter() - starts[key], sizeof(result)))

    threads = ocelli.get_num_threads()
    ocelli.set_num_threads(1)
    with Callback(pretask=begin, posttask=end):
        results = dask.compute(*lazy, scheduler="synchronous", optimize_graph=False)
    ocelli.set_num_threads(threads)
    print(f"{'step':24}{'tasks':>8}{'seconds':>10}{'MB':>12}")
    for step, tasks in steps.items():
        seconds, size = np.sum(tasks, axis=0)
        print(f"{step:24}{len(tasks):8}{seconds:10.3f}{size / 1e6:12.3f}")
    return results


if __name__ == "__main__":
    main()
