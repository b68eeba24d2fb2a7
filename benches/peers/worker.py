"""Times OpenCV and cc3d for the comparison, on one thread.

A request is a line of JSON, `[name, argument, length]`, and then that many bytes. A reply is its length in eight bytes,
and then an array. `prepare` sets the task that `time` repeats, and whose result `values` and `stats` give.
"""

import json
import sys
import time
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from typing import Callable, Sequence

import cc3d
import cv2
import numpy as np

DTYPES = {"bool": bool, "u8": np.uint8, "u32": np.uint32, "f32": np.float32}
PACKAGES = {"OpenCV": "opencv-python-headless", "cc3d": "connected-components-3d"}


@dataclass
class Task:
    calls: Sequence[Callable]  # One for each image or class.
    values: Callable = lambda results: results
    stats: Callable = lambda results: []
    conversions: Sequence[Callable] = ()  # Calls that only convert their arguments. Their time is taken off.


def each_image(call, images, dtype, *arguments, **options):
    """A call for each image, which writes into an array that is kept. OpenCV takes masks as bytes."""
    images = images.view(np.uint8) if images.dtype == bool else images
    return [partial(call, image, *arguments, np.empty(image.shape, dtype or image.dtype), **options) for image in images]


def label(masks, connectivity):
    calls = each_image(cv2.connectedComponents, masks, np.int32, connectivity=connectivity)
    return Task(calls, lambda results: [labels for _, labels in results])


def measure(masks, connectivity):
    def stats(results):
        left, top, width, height, area = np.vstack([table[1:] for _, _, table, _ in results]).T
        return np.column_stack([area, left, top, left + width - 1, top + height - 1])

    calls = each_image(cv2.connectedComponentsWithStats, masks, np.int32, connectivity=connectivity)
    return Task(calls, lambda results: [labels for _, labels, _, _ in results], stats)


def label_volume(volume, connectivity):
    return Task([partial(cc3d.connected_components, volume, connectivity=connectivity, out_dtype=np.uint32)])


def erode(images, cells, shape):
    return Task(each_image(cv2.erode, images, None, np.array(cells, np.uint8).reshape(shape)))


def opening(images, cells, shape):
    return Task(each_image(cv2.morphologyEx, images, None, cv2.MORPH_OPEN, np.array(cells, np.uint8).reshape(shape)))


def blur(images, sigma):
    return Task(each_image(cv2.GaussianBlur, images, None, (8 * sigma + 1,) * 2, sigma))


def correlate(images, weights):
    return Task(each_image(cv2.filter2D, images, None, -1, np.array(weights, np.float32)))


def median(images, side):
    return Task(each_image(cv2.medianBlur, images, None, side))


def warp(images, matrix):
    options = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
    return Task(each_image(cv2.warpAffine, images, None, np.array(matrix), images.shape[2:0:-1], **options))


def resize(images, height, width):
    outputs = np.empty((len(images), height, width, *images.shape[3:]), images.dtype)
    return Task([partial(cv2.resize, image, (width, height), output) for image, output in zip(images, outputs)])


def grey(images):
    outputs = np.empty(images.shape[:3], images.dtype)
    return Task([partial(cv2.cvtColor, image, cv2.COLOR_RGB2GRAY, output) for image, output in zip(images, outputs)])


def distance(masks):
    return Task(each_image(cv2.distanceTransform, masks, np.float32, cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def nms(classes, iou):
    def rectangles(corners):
        return np.array([[x1, y1, x2 - x1, y2 - y1] for x1, y1, x2, y2 in corners], np.float64)

    def above(score):
        return [partial(cv2.dnn.NMSBoxes, boxes, scores, score, iou) for boxes, scores in classes]

    def values(results):
        return [scores[kept] for (_, scores), kept in zip(classes, results)]

    classes = [(rectangles(corners), np.array(scores, np.float32)) for corners, scores in classes]
    # The binding copies the boxes into C++ vectors. No score is above 2, so such a call does nothing else.
    return Task(above(0), values, conversions=above(2))


OPERATIONS = {
    operation.__name__: operation
    for operation in (label, measure, label_volume, erode, opening, blur, correlate, median, warp, resize, grey, distance, nms)
}


def prepare(payload, operation, arguments, array=None):
    if array:
        pixels = np.frombuffer(payload, DTYPES[array["dtype"]]).reshape(array["shape"]).copy()
        arguments = [pixels[..., 0] if pixels.shape[-1] == 1 else pixels, *arguments]
    return OPERATIONS[operation](*arguments)


def timed(calls, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        results = [call() for call in calls]
    return time.perf_counter() - start, results


def main():
    cv2.setNumThreads(1)
    task = results = None
    for line in sys.stdin.buffer:
        request, argument, length = json.loads(line)
        payload, reply = sys.stdin.buffer.read(length), b""
        if request == "version":
            reply = metadata.version(PACKAGES[argument]).encode()
        elif request == "prepare":
            task = prepare(payload, **argument)
        elif request == "time":
            seconds, results = timed(task.calls, argument)
            reply = np.float64(max(seconds - timed(task.conversions, argument)[0], 0)).tobytes()
        elif request == "values":
            reply = b"".join(part.astype(np.float32).tobytes() for part in task.values(results))
        elif request == "stats":
            reply = np.array(task.stats(results), np.int32).tobytes()
        sys.stdout.buffer.write(len(reply).to_bytes(8, "little") + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
