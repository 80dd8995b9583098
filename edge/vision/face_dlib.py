"""Converts dlib's face recognition ResNet, as Davis King serialised it, to a LiteRT model."""

import re
from collections.abc import Iterator
from math import prod

import numpy as np

from edge.vision.face_graph import Graph, Node, Weights

_INPUT_PX = 150
_HALVING_BLOCKS = (3, 7, 10, 13)
_BLOCKS = 14
_LAYER_TAG = re.compile(rb"con_4|affine_|fc_2")


def convert(serialised: bytes, quantised: bool = True) -> bytes:
    """Takes only the published file, whose hash the caller has checked."""
    tensors = _tensors(serialised)
    graph = Graph(_INPUT_PX, quantised)
    node = graph.convolution(graph.input, *_folded(tensors, 3, 7), stride=2, relu=True)
    node = graph.max_pool(node, size=3, stride=2)
    for block in range(_BLOCKS):
        node = _residual_block(graph, node, tensors, stride=2 if block in _HALVING_BLOCKS else 1)
    node = graph.average_pool(node, size=node.size, stride=1)
    matrix = next(tensors).reshape(node.channels, 1, 1, -1).transpose(3, 1, 2, 0)
    return graph.serialise(graph.convolution(node, matrix, np.zeros(len(matrix), np.float32)))


def _residual_block(graph: Graph, skip: Node, tensors: Iterator[Weights], stride: int) -> Node:
    node = graph.convolution(skip, *_folded(tensors, skip.channels, 3), stride=stride, relu=True)
    node = graph.convolution(node, *_folded(tensors, node.channels, 3))
    if stride > 1:
        skip = graph.average_pool(skip, size=2, stride=2)
    size = max(node.size, skip.size)
    return graph.add_relu(*(graph.pad(part, size, node.channels) for part in (node, skip)))


def _folded(tensors: Iterator[Weights], inputs: int, size: int) -> tuple[Weights, Weights]:
    """Filters and biases of the next convolution, with the affine layer after it multiplied in."""
    convolution, (gains, offsets) = next(tensors), next(tensors).reshape(2, -1)
    filters, biases = np.split(convolution, [-len(gains)])
    filters = filters.reshape(-1, inputs, size, size).transpose(0, 2, 3, 1)
    return filters * gains[:, None, None, None], biases * gains + offsets


def _tensors(serialised: bytes) -> Iterator[Weights]:
    """Each layer's parameters, flat, from input to output."""
    at = 0

    def integer() -> int:
        nonlocal at
        start, at = at + 1, at + 1 + (serialised[at] & 0x0F)
        return int.from_bytes(serialised[start:at], "little")

    while tag := _LAYER_TAG.search(serialised, at):
        at = tag.end()
        header = [integer() for _ in range(7 if tag[0] == b"fc_2" else 5)]
        values = np.frombuffer(serialised, "<f4", prod(header[-4:]), at)
        at += values.nbytes
        yield values
