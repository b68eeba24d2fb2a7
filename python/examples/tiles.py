#!/usr/bin/env python3
"""Runs a detector over the tiles of a large picture, merges the boxes across the tiles, and draws them.

It needs torch, transformers, timm, pillow and scikit-image, and downloads the model on its first run. The default
picture is a collage of scikit-image's photographs.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from skimage import data
from transformers import AutoModelForObjectDetection

import ocelli

# The statistics of ImageNet, by which DETR's input is normalised.
MEAN, STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

Detections = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def starts(length: int, tile: int) -> list[int]:
    """Where tiles begin that cover a length, and overlap by a quarter or more."""
    spare = max(length - tile, 0)
    return np.linspace(0, spare, 1 + int(np.ceil(spare / (0.75 * tile))), dtype=int).tolist()


def detect(model: torch.nn.Module, tile: torch.Tensor, side: int) -> Detections:
    """The model's boxes in a tile's coordinates, with their scores and classes."""
    planes, scale, corner = ocelli.letterbox(tile, (side, side))
    with torch.inference_mode():
        output = model(pixel_values=((planes - MEAN) / STD)[None])
    # The last class stands for no object.
    scores, classes = output.logits[0].softmax(-1)[:, :-1].max(-1)
    boxes = ocelli.convert_boxes(output.pred_boxes[0] * side, "cxcywh", "xyxy")
    return ocelli.scale_boxes(boxes, scale, corner, tile.shape[:2]), scores, classes


def collage() -> np.ndarray:
    photos = data.astronaut(), data.coffee(), data.chelsea()
    row = np.hstack([ocelli.resize(photo, (400, 400 * photo.shape[1] // photo.shape[0])) for photo in photos])
    return np.vstack([row, row[:, ::-1]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path)
    parser.add_argument("-o", "--output", type=Path, default="tiles.jpg")
    parser.add_argument("--model", default="facebook/detr-resnet-50", help="a DETR, by its name or its folder")
    parser.add_argument("--tile", type=int, default=700, help="the side of a tile, in pixels")
    parser.add_argument("--score", type=float, default=0.9, help="keep only greater scores")
    args = parser.parse_args()
    picture = Image.open(args.picture).convert("RGB") if args.picture else Image.fromarray(collage())
    model = AutoModelForObjectDetection.from_pretrained(args.model).eval()

    pixels, draw, found = torch.from_numpy(np.array(picture)), ImageDraw.Draw(picture), []
    for top, left in product(starts(picture.height, args.tile), starts(picture.width, args.tile)):
        boxes, scores, classes = detect(model, pixels[top : top + args.tile, left : left + args.tile], args.tile)
        found.append((boxes + torch.tensor([left, top] * 2), scores, classes))
    boxes, scores, classes = map(torch.cat, zip(*found, strict=True))

    # The parts of one object share the tiles' overlap, which is little of their union but much of the smaller one.
    merged, kept = ocelli.merge_boxes(boxes, scores, 0.2, classes=classes, score=args.score, metric="ios")

    for box in boxes[scores > args.score].tolist():
        draw.rectangle(box, outline="white", width=2)
    for box, index in zip(merged.tolist(), kept, strict=True):
        caption = f"{model.config.id2label[int(classes[index])]} {scores[index]:.2f}"
        draw.rectangle(box, outline="lime", width=4)
        draw.text((box[0] + 12, box[1] + 8), caption, "lime", font_size=24, stroke_width=3, stroke_fill="black")
    picture.save(args.output)
    print(f"{int((scores > args.score).sum())} boxes in {len(found)} tiles became {len(kept)}. Wrote {args.output}")


if __name__ == "__main__":
    main()
