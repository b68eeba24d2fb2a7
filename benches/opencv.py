"""Times the `ocelli` command beside OpenCV on one thread, and checks that their results agree.

Usage: python3 opencv.py PATH_OF_OCELLI. It needs NumPy and opencv-python-headless.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

ASSETS = Path(__file__).parent.parent / "crates/ocelli/assets"
HEIGHT, WIDTH = 1080, 1920
SECONDS = 0.3  # Spent on each side of a row.


def picture(name, flags=cv2.IMREAD_GRAYSCALE):
    return cv2.imread(str(ASSETS / name), flags)


def stretched(image):
    return cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def candidates(count, objects):
    """Rows of x, y, w, h, score, scattered around each object as a detector's are. Whole numbers keep areas exact."""
    rng = np.random.default_rng(0)
    boxes = np.hstack([rng.uniform(0, 640, (objects, 2)), rng.uniform(20, 160, (objects, 2))])
    boxes = boxes[rng.integers(objects, size=count)]
    boxes += rng.normal(0, 0.1, (count, 4)) * np.tile(boxes[:, 2:], 2)
    return np.column_stack([boxes.round(), (rng.permutation(count) + 1) / count]).astype(np.float32)


def same_components(ours, theirs):
    """OpenCV numbers in another order, so the labels must only pair off."""
    pairs = np.unique(ours.astype(np.int64) << 32 | theirs[1])
    return len(pairs) == theirs[0] == ours.max() + 1


def label(name, mask, stats=False):
    call = cv2.connectedComponentsWithStats if stats else cv2.connectedComponents
    flags = ["label"] + (["--stats", "stats.csv"] if stats else [])
    return f"label {name}" + (", with statistics" if stats else ""), mask, flags, lambda: call(mask.view(np.uint8)), same_components


def erode(name, image, shape, side):
    element = cv2.getStructuringElement({"rect": cv2.MORPH_RECT, "ellipse": cv2.MORPH_ELLIPSE}[shape], (side, side))
    pixels = image.view(np.uint8) if image.dtype == bool else image
    flags = ["morph", "erode", "--kernel", f"{shape}:{side}x{side}"]
    return f"erode {name}, {side}x{side} {shape}", image, flags, lambda: cv2.erode(pixels, element), np.array_equal


def nms(count, objects):
    rows = candidates(count, objects)
    boxes, scores = rows[:, :4].astype(np.float64), rows[:, 4].copy()
    flags = ["nms", "--format", "xywh", "--iou", "0.5"]
    return f"NMS, {count:,} boxes", rows, flags, lambda: cv2.dnn.NMSBoxes(boxes, scores, 0, 0.5), np.array_equal


def distance(name, mask):
    call = lambda: cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return f"distance, {name}", mask, ["distance"], call, lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-4)


def workloads():
    grey = stretched(picture("coins.png"))
    coins, page = grey > 107, picture("page.png") < 128
    text = np.tile(page, (HEIGHT // page.shape[0] + 1, WIDTH // page.shape[1] + 1))[:HEIGHT, :WIDTH].copy()
    yield label("coins", coins)
    yield label("text", text)
    yield label("noise", np.random.default_rng(0).random(grey.shape) < 0.5)
    yield label("text", text, stats=True)
    for shape, side in [("rect", 3), ("rect", 15), ("rect", 51), ("ellipse", 5), ("ellipse", 15), ("ellipse", 51)]:
        yield erode("u8", grey, shape, side)
    yield erode("RGB", stretched(picture("ihc.png", cv2.IMREAD_COLOR)), "rect", 7)
    yield erode("f32", grey.astype(np.float32), "rect", 3)
    yield erode("a mask", coins, "ellipse", 15)
    yield distance("coins", coins)
    yield nms(300, 15)
    yield nms(8400, 200)


def median_ms(call):
    call()
    times = []
    while len(times) < 5 or sum(times) < SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def main(ocelli):
    cv2.setNumThreads(1)
    print(f"OpenCV {cv2.__version__}\n\n| workload | OpenCV ms | Ocelli ms | speed-up | copy ms |\n|---|--:|--:|--:|--:|")
    for name, array, flags, peer, agree in workloads():
        theirs = median_ms(peer)
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "in.npy"), array)
            runs = str(min(max(int(SECONDS * 1e3 / theirs), 30), 1000))
            command = [ocelli, *flags, "in.npy", "-o", "out.npy", "--threads", "1", "--time", runs]
            printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
            ours, result = json.loads(printed.splitlines()[-1])["median_ms"], np.load(Path(folder, "out.npy"))
        if not agree(result, peer()):
            sys.exit(f"{name}: the results differ")
        source, target = np.ones((2, (array.nbytes + result.nbytes) // 2), np.uint8)
        copy = median_ms(lambda: np.copyto(target, source))
        print(f"| {name} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.1f} | {copy:.3f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
