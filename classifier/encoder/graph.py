"""Build an ONNX graph from a checkpoint's weights, layer by layer."""

import shutil
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

Precision = Literal["float", "tensor", "block"]
"""Matrix products in floats, or in 8 bits with a scale for each tensor or each block of inputs."""

_CONTRIB = "com.microsoft"
_BLOCK = 32


class Weights:
    """The tensors of a safetensors file whose names start with a prefix."""

    def __init__(self, file: Path, prefix: str = "") -> None:
        self._file, self._prefix = file, prefix

    def __truediv__(self, name: str) -> "Weights":
        return Weights(self._file, f"{self._prefix}{name}.")

    def __getitem__(self, name: str) -> np.ndarray:
        # The file is opened for each tensor, so that it is never all mapped into memory.
        with safe_open(self._file, "numpy") as tensors:
            return tensors.get_tensor(self._prefix + name).astype(np.float32)

    def layer(self) -> tuple[np.ndarray, np.ndarray]:
        return self["weight"], self["bias"]


class Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, precision: Precision) -> None:
        self._precision = precision
        self._model = helper.make_model(
            helper.make_graph([], "clap", [], []),
            ir_version=9,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)],
        )
        self._graph = self._model.graph

    def input(self, name: str, shape: list[int | str], dtype: str = "float32") -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def save(self, path: Path, *outputs: str) -> None:
        for name in outputs:
            self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        # Weights in a file of their own are mapped, where those in the graph are copied twice.
        weights = path.with_suffix(".weights")
        onnx.save(self._model, path, save_as_external_data=True, location=weights.name)
        # ONNX lets only the owner read that file, and the site may run as another user.
        shutil.copymode(path, weights)

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self.nodes(operator, 1, *inputs, **attributes)[0]

    def nodes(
        self, operator: str, count: int, *inputs: str | np.ndarray, **attributes: Any
    ) -> list[str]:
        outputs = [f"{operator}_{len(self._graph.node)}_{number}" for number in range(count)]
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._graph.node.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, np.array(shape))

    def normalise(self, x: str, weights: Weights, epsilon: float) -> str:
        return self.node("LayerNormalization", x, *weights.layer(), epsilon=epsilon)

    def gelu(self, x: str) -> str:
        return self.node("Gelu", x, domain=_CONTRIB)

    def exact_linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self.node("Add", self.node("MatMul", x, weight.T), bias)

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """`weight` has a row for each output, as PyTorch stores it."""
        if self._precision == "tensor":
            # Seven bits, because AVX2 without VNNI saturates when it adds two 8-bit products.
            rounded, scales = _rounded(weight, 63)
            inputs = (rounded.T.astype(np.int8), scales, np.zeros(len(weight), np.int8), bias)
            return self.node("DynamicQuantizeMatMul", x, *inputs, domain=_CONTRIB)
        if self._precision == "block":
            rounded, scales = _rounded(weight.reshape(len(weight), -1, _BLOCK), 127)
            product = self.node(
                "MatMulNBits",
                x,
                (rounded + 128).astype(np.uint8),
                scales.ravel(),
                domain=_CONTRIB,
                N=weight.shape[0],
                K=weight.shape[1],
                bits=8,
                block_size=_BLOCK,
                accuracy_level=4,
            )
            return self.node("Add", product, bias)
        return self.exact_linear(x, weight, bias)

    def attention(self, x: str, weights: Weights, heads: int, bias: np.ndarray | str) -> str:
        """Self-attention within each of a batch of sequences, before its output layer."""
        layers = [(weights / name).layer() for name in ("query", "key", "value")]
        width = len(layers[0][1])
        scale = (width // heads) ** -0.5
        layers[0] = (scale * layers[0][0], scale * layers[0][1])
        joined = self.linear(x, *map(np.concatenate, zip(*layers, strict=True)))
        joined = self.node(
            "Transpose", self.reshape(joined, 0, 0, 3 * heads, -1), perm=[0, 2, 1, 3]
        )
        query, key, value = self.nodes("Split", 3, joined, axis=1)
        scores = self.node("FusedMatMul", query, key, transB=1, domain=_CONTRIB)
        mixed = self.node("MatMul", self.node("Softmax", self.node("Add", scores, bias)), value)
        return self.reshape(self.node("Transpose", mixed, perm=[0, 2, 1, 3]), 0, 0, width)

    def projection(self, x: str, weights: Weights) -> str:
        """Into the space that audio and text share."""
        hidden = self.node("Relu", self.exact_linear(x, *(weights / "linear1").layer()))
        return self.exact_linear(hidden, *(weights / "linear2").layer())

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        value = value.astype(np.float32) if value.dtype == np.float64 else value
        self._graph.initializer.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


def _rounded(weight: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers up to `levels`, and a scale for each run along the last axis."""
    scales = np.maximum(np.abs(weight).max(axis=-1), 1e-12) / levels
    return np.round(weight / scales[..., None]), scales.astype(np.float32)
