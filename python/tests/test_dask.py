"""Whatever the chunks, `ocelli.dask` gives what the whole array gives in memory."""

from itertools import count

import dask
import dask.array as da
import numpy as np
import pytest
from dask.callbacks import Callback

import ocelli
import ocelli.dask

MORPHOLOGY = ["erode", "dilate", "opening", "closing", "gradient", "tophat", "blackhat"]
BORDERS = ["constant", "replicate", "reflect", "reflect101", "wrap"]


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def cut(rng, array, most=3):
    """The array in uneven chunks, of which some are thin and some empty."""
    ends = (np.sort(rng.integers(0, side + 1, rng.integers(most + 1))) for side in array.shape)
    chunks = [np.diff([0, *inner, side]).tolist() for inner, side in zip(ends, array.shape, strict=True)]
    return da.from_array(array, tuple(map(tuple, chunks)))


def noise(rng, rank, values=1):
    """Images of any density, and at times a batch of them."""
    batch = rng.integers(1, 4, rng.choice([0, 0, 1, 2]))
    shape = (*batch, *rng.integers(1, 24 if rank == 2 else 9, rank - 1), rng.integers(5, 16))
    mask = rng.random(shape) < rng.choice([0.1, 0.3, 0.5, 0.7, 0.9])
    return mask if values == 1 else mask * rng.integers(1, values + 1, shape)


def same(got, want):
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    np.testing.assert_array_equal(got.compute(), want, strict=True)


@pytest.mark.parametrize("values", [1, 2])
@pytest.mark.parametrize("connectivity", [4, 8, 6, 18, 26])
def test_labels_and_their_numbering_are_those_of_the_whole(connectivity, values, rng):
    for _ in range(12):
        image = noise(rng, 2 if connectivity in (4, 8) else 3, values)
        labels, counts = ocelli.dask.label(cut(rng, image, 3 if image.ndim < 4 else 2), connectivity)
        want, want_counts = ocelli.label(image, connectivity)
        same(labels, want)
        same(counts, np.asarray(want_counts, "i4"))


@pytest.mark.parametrize("connectivity, counts", [(6, [2, 2, 1]), (18, [2, 1, 1]), (26, [1, 1, 1])])
def test_chunks_join_at_a_corner_an_edge_or_a_face_as_elements_do(connectivity, counts):
    for other, want in zip([(2, 1, 2), (2, 1, 1), (2, 2, 1)], counts, strict=True):
        mask = np.zeros((4, 4, 4), bool)
        mask[1, 2, 1] = mask[other] = True
        assert int(ocelli.dask.label(da.from_array(mask, 2), connectivity)[1]) == want


def test_labels_are_wide_only_where_an_image_could_outgrow_int32():
    for shape, dtype in [((2**16, 2**15 - 1), "i4"), ((2**16, 2**15), "i8"), ((8, 2**15, 2**15), "i4")]:
        assert [array.dtype for array in ocelli.dask.label(da.zeros(shape, dtype=bool, chunks=2**14), 8)] == [dtype] * 2


@pytest.mark.parametrize("connectivity", [4, 8, 6, 26])
def test_holes_are_those_of_the_whole(connectivity, rng):
    for max_area in [None, 0, 1, 3] * 4:
        mask = noise(rng, 2 if connectivity in (4, 8) else 3, rng.choice([1, 2]))
        got = ocelli.dask.fill_holes(cut(rng, mask, 2), connectivity, max_area=max_area)
        same(got, ocelli.fill_holes(mask, connectivity, max_area=max_area))


def test_a_hole_may_hold_whole_chunks_and_be_open_by_one_element():
    ring = np.pad(np.zeros((10, 10), bool), 1, constant_values=True)
    assert ocelli.dask.fill_holes(da.from_array(ring, 3), max_area=100).all()
    same(ocelli.dask.fill_holes(da.from_array(ring, 3), max_area=99), ring)
    ring[-1, 7] = False
    same(ocelli.dask.fill_holes(da.from_array(ring, 3)), ring)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("name", MORPHOLOGY)
def test_morphology_is_that_of_the_whole(name, border, rng):
    for rank, dtype, iterations in [(2, "u1", 1), (2, "f4", 2), (2, "?", 3), (2, "i2", 0), (3, "i4", 1), (3, "u2", 2)]:
        element = rng.random(rng.integers(1, 8 if rank == 2 else 4, rank)) < 0.4
        element.flat[rng.integers(element.size)] = True
        options = {"border": border, "iterations": iterations, "anchor": rng.integers(element.shape).tolist()}
        if border == "constant" and rng.random() < 0.5:
            options["border_value"] = np.array(50).astype(dtype).item()
        shape = rng.integers(1, 50 if rank == 2 else 14, rank)
        image = rng.integers(0, 2 if dtype == "?" else 200, shape).astype(dtype)
        got = getattr(ocelli.dask, name)(cut(rng, image, 6 - 2 * (rank - 1)), element, **options)
        same(got, getattr(ocelli, name)(image, element, **options))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("width", [9, 17, 61])
def test_an_element_may_reach_past_several_chunks_or_the_array(width, border, rng):
    image, element = rng.random((5, 26)), np.eye(2, width, dtype=bool) | np.eye(2, width, width - 2, dtype=bool)
    got = ocelli.dask.erode(da.from_array(image, (3, 2)), element, border=border)
    same(got, ocelli.erode(image, element, border=border))


@pytest.mark.parametrize(
    "shape, rank, channels",
    [((12, 11, 3), 2, None), ((3, 9, 11), 2, "first"), ((2, 9, 8, 6), 2, "last"), ((2, 7, 7, 9), 3, None)],
)
def test_channels_follow_from_the_array_and_not_from_a_chunk(shape, rank, channels, rng):
    image, element = rng.random(shape), ocelli.rect([3] * rank)
    got = ocelli.dask.dilate(da.from_array(image, (6,) * (len(shape) - 1) + (2,)), element, channels=channels)
    same(got, ocelli.dilate(image, element, channels=channels))


@pytest.mark.parametrize("rank", [2, 3])
def test_the_table_and_the_filter_are_those_of_the_whole(rank, rng):
    for dtype, step, channels in [("u1", 1, ()), ("i4", 1000, (2,)), ("u8", 2**59 + 1, ())] * 4:
        labels = noise(rng, rank, 30).astype(dtype) * np.array(step, dtype)
        image = rng.integers(0, 2**16, labels.shape + channels, "u2")
        chunks, options = (
            cut(rng, labels, 3 if labels.ndim < 4 else 1),
            {"spacing": rng.random(rank) + 0.5, "ndim": rank},
        )
        got = ocelli.dask.regionprops_table(chunks, cut(rng, image, 1), **options).compute()
        want = ocelli.regionprops_table(labels, image, **options)
        assert list(got) == [name for name in want if name not in ("area_convex", "solidity", "euler_number")]
        for name, column in got.items():
            np.testing.assert_array_equal(column, want[name], name, strict=True)
        same(ocelli.dask.drop_small(chunks, 4, ndim=rank), ocelli.drop_small(labels, 4, ndim=rank))


def test_the_intensities_of_floats_differ_only_by_rounding(rng):
    labels, image = rng.integers(0, 9, (40, 40)), rng.random((40, 40), "f4")
    got = ocelli.dask.regionprops_table(da.from_array(labels, 4), image).compute()
    for name, column in ocelli.regionprops_table(labels, image).items():
        if name.startswith("intensity"):
            np.testing.assert_allclose(got[name], column, 0 if name.endswith(("min", "max")) else 1e-5)


@pytest.mark.parametrize("shape", [(0, 7), (7, 0), (0, 6, 7), (2, 0, 7)])
def test_an_empty_array_gives_empty_results(shape):
    ids = np.zeros(shape, "u1")
    chunks = da.from_array(ids, 3)
    for got, want in zip(ocelli.dask.label(chunks, 4), ocelli.label(ids, 4), strict=True):
        same(got, np.asarray(want, "i4"))
    same(ocelli.dask.fill_holes(chunks, 4), ids > 0)
    same(ocelli.dask.drop_small(chunks, 2), ids)
    same(ocelli.dask.erode(chunks, ocelli.disk(1), channels="first"), ids)
    assert ocelli.dask.regionprops_table(chunks).compute()["area"].shape == (0,)


@pytest.mark.parametrize(
    "derive",
    [
        lambda x: x.rechunk((7, 5))[1:, ::-1],
        lambda x: x.persist(),
        lambda x: dask.optimize(x.T ^ x)[0],
        lambda x: x.sum(axis=0) * x > x.mean() * 20,
        lambda x: da.from_array(np.eye(20, dtype=bool), 6) | da.from_array(np.eye(20, k=3, dtype=bool), 6),
        lambda x: da.concatenate([x, da.from_delayed(dask.delayed(np.ones)((2, 20), bool), (2, 20), bool)]),
        lambda x: ocelli.dask.drop_small(ocelli.dask.label(ocelli.dask.closing(x, ocelli.disk(1)))[0], 3),
        lambda x: x.compute(),
    ],
)
def test_any_graph_can_be_read_twice(derive):
    image = derive(da.random.default_rng(0).random((20, 20), chunks=6) < 0.4)
    same(ocelli.dask.label(image, 4)[0], ocelli.label(np.asarray(image), 4)[0])
    same(ocelli.dask.erode(image, ocelli.disk(1)), ocelli.erode(np.asarray(image), ocelli.disk(1)))


def chain(mask):
    mask = ocelli.dask.fill_holes(ocelli.dask.opening(mask, ocelli.ball(1)), 6)
    return ocelli.dask.drop_small(ocelli.dask.label(mask, 26)[0], 5)


@pytest.mark.parametrize(
    "operation, readings, tasks",
    [
        (lambda mask: ocelli.dask.label(mask, 26)[0], 2, 7),
        (lambda mask: ocelli.dask.fill_holes(mask, 6), 2, 10),
        (lambda mask: ocelli.dask.opening(mask, ocelli.ball(1)), 2, 5),
        (lambda mask: ocelli.dask.drop_small(mask.view("u1"), 5), 2, 8),
        (chain, 5, 50),
    ],
)
def test_a_chunk_costs_a_few_tasks_and_readings_and_none_waits_in_memory(operation, readings, tasks, rng):
    chunk, read, held = rng.random((8, 8, 8)) < 0.9, count(), []

    def load():
        next(read)
        return chunk.copy()

    def watch(key, result, graph, state, worker):
        held.append(sum(getattr(value, "shape", None) == chunk.shape for value in state["cache"].values()))

    mask = da.map_blocks(load, chunks=((8,) * 4,) * 3, meta=chunk)
    result = operation(mask)
    assert len(result.dask) <= tasks * 64 and result.dask.keys() == operation(mask).dask.keys()
    with Callback(posttask=watch):
        dask.compute(result.max(), ocelli.dask.regionprops_table(result.astype("u1")))
    assert next(read) == readings * 64 and max(held) <= 4


def test_an_input_that_changes_between_its_readings_is_noticed():
    readings = iter([np.eye(3, dtype="u1"), np.diag([1, 0, 2]).astype("u1")] * 2)
    image = da.map_blocks(lambda: next(readings), chunks=((3,), (3,)), meta=np.eye(3, dtype="u1"))
    for result in ocelli.dask.label(image)[0], ocelli.dask.drop_small(image, 2):
        with pytest.raises(ValueError, match="changed between"):
            result.compute()


IDS = da.ones((20, 20), dtype="u1", chunks=8)


@pytest.mark.parametrize(
    "call, error, cause",
    [
        (lambda: ocelli.dask.label(IDS[IDS[:, 0] > 0]), ValueError, "compute_chunk_sizes"),
        (lambda: ocelli.dask.label(IDS / 2), TypeError, "mask or integers"),
        (lambda: ocelli.dask.label(IDS, 5), ValueError, "connectivity"),
        (lambda: ocelli.dask.label(IDS[None]), ValueError, "images or volumes"),
        (lambda: ocelli.dask.label(IDS[..., None], 8), ValueError, "channels"),
        (lambda: ocelli.dask.label(da.ma.masked_equal(IDS, 0)), TypeError, "MaskedArray"),
        (lambda: ocelli.dask.fill_holes(IDS, max_area=-1), ValueError, "negative"),
        (lambda: ocelli.dask.drop_small(IDS > 0, 2), TypeError, "integers"),
        (lambda: ocelli.dask.drop_small(-IDS.astype("i1"), 2).compute(), ValueError, "negative id"),
        (lambda: ocelli.dask.regionprops_table(IDS, properties=["area", "solidity"]), ValueError, "the solidity"),
        (lambda: ocelli.dask.regionprops_table(IDS, properties=["size"]), ValueError, "no property"),
        (lambda: ocelli.dask.regionprops_table(IDS, IDS[1:]), ValueError, "shape"),
        (lambda: ocelli.dask.erode(IDS, ocelli.disk(1), anchor=(3, 0)), ValueError, "anchor"),
        (lambda: ocelli.dask.erode(IDS, ocelli.disk(1), out=np.ones((20, 20))), TypeError, "to_zarr"),
    ],
)
def test_bad_input_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
