"""Writes a convolutional network on square pictures as a LiteRT model."""

from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

Weights = NDArray[np.float32]

_OP = schema.BuiltinOperator
_SCHEMA_VERSION = 3


@dataclass(frozen=True)
class Node:
    index: int
    size: int  # rows, and columns
    channels: int


class Graph:
    def __init__(self, input_px: int, quantised: bool) -> None:
        self._quantised = quantised
        self._buffers = [schema.BufferT()]  # the first is empty by convention
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._codes: list[int] = []
        self.input = self._node(input_px, 3)

    def convolution(
        self, node: Node, filters: Weights, biases: Weights, stride: int = 1, relu: bool = False
    ) -> Node:
        """Filters are outputs x rows x columns x inputs. Only a stride of one is padded."""
        options = schema.Conv2DOptionsT(
            padding=schema.Padding.SAME if stride == 1 else schema.Padding.VALID,
            strideW=stride,
            strideH=stride,
            fusedActivationFunction=schema.ActivationFunctionType.RELU if relu else 0,
        )
        size = node.size if stride == 1 else (node.size - filters.shape[1]) // stride + 1
        inputs = [node.index, self._filters(filters), self._constant(biases)]
        return self._operator(_OP.CONV_2D, options, inputs, size, len(filters))

    def max_pool(self, node: Node, size: int, stride: int) -> Node:
        return self._pool(_OP.MAX_POOL_2D, node, size, stride)

    def average_pool(self, node: Node, size: int, stride: int) -> Node:
        return self._pool(_OP.AVERAGE_POOL_2D, node, size, stride)

    def pad(self, node: Node, size: int, channels: int) -> Node:
        """Adds zeros at the end of each axis."""
        after = [0, size - node.size, size - node.size, channels - node.channels]
        if not any(after):
            return node
        inputs = [node.index, self._constant(np.array([[0, n] for n in after], np.int32))]
        return self._operator(_OP.PAD, schema.PadOptionsT(), inputs, size, channels)

    def add_relu(self, left: Node, right: Node) -> Node:
        options = schema.AddOptionsT(fusedActivationFunction=schema.ActivationFunctionType.RELU)
        return self._operator(_OP.ADD, options, [left.index, right.index], left.size, left.channels)

    def serialise(self, output: Node) -> bytes:
        ends = [self.input.index], [output.index]
        graph = schema.SubGraphT(self._tensors, *ends, self._operators, name="main")
        codes = [
            schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)
            for code in self._codes
        ]
        model = schema.ModelT(_SCHEMA_VERSION, codes, [graph], buffers=self._buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _pool(self, code: int, node: Node, size: int, stride: int) -> Node:
        options = schema.Pool2DOptionsT(schema.Padding.VALID, stride, stride, size, size)
        pooled = (node.size - size) // stride + 1
        return self._operator(code, options, [node.index], pooled, node.channels)

    def _operator(
        self, code: int, options: Any, inputs: list[int], size: int, channels: int
    ) -> Node:
        if code not in self._codes:
            self._codes.append(code)
        output = self._node(size, channels)
        kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self._operators.append(
            schema.OperatorT(self._codes.index(code), inputs, [output.index], kind, options)
        )
        return output

    def _node(self, size: int, channels: int) -> Node:
        index = self._tensor([1, size, size, channels], schema.TensorType.FLOAT32, buffer=0)
        return Node(index, size, channels)

    def _filters(self, filters: Weights) -> int:
        """As 8-bit integers with a scale for each output, which XNNPACK multiplies faster."""
        first_or_last = filters.shape[3] == self.input.channels or filters.shape[1] == 1
        if first_or_last or not self._quantised:  # those two cost little
            return self._constant(filters)
        scales = (np.abs(filters).max(axis=(1, 2, 3)) / 127).clip(min=1e-12)
        index = self._constant(np.rint(filters / scales[:, None, None, None]).astype(np.int8))
        self._tensors[index].quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=np.zeros(len(scales), np.int64)
        )
        return index

    def _constant(self, values: NDArray[Any]) -> int:
        self._buffers.append(schema.BufferT(np.frombuffer(values.tobytes(), np.uint8)))
        kind = getattr(schema.TensorType, values.dtype.name.upper())
        return self._tensor(list(values.shape), kind, buffer=len(self._buffers) - 1)

    def _tensor(self, shape: list[int], kind: int, buffer: int) -> int:
        index = len(self._tensors)
        unscaled = schema.QuantizationParametersT()  # optional, but OpenCV's reader needs one
        self._tensors.append(schema.TensorT(shape, kind, buffer, f"tensor_{index}", unscaled))
        return index
