"""CLAP's audio half: a Swin transformer on a spectrogram that is cut into strips.

The reference stacks four strips of 2.56 s into a square image, and repeats a short sound to fill
them. The graph for two strips computes only one of those repeats, in half the time.
"""

from pathlib import Path
from typing import Any

import numpy as np

from classifier.encoder.graph import Graph, Precision, Weights
from classifier.encoder.spectrogram import BANDS, STRIP_FRAMES

_PATCH, _WINDOW = 4, 8
_MASKED = -100


def build_audio_graph(
    weights: Weights, config: dict[str, Any], strips: int, precision: Precision, path: Path
) -> None:
    """From decibels of shape (frames, bands) to the pooled features and the embedding."""
    graph, encoder = Graph(precision), weights / "audio_model.audio_encoder"
    epsilon = config.get("layer_norm_eps", 1e-5)
    x = _patches(graph, graph.input("decibels", [strips * STRIP_FRAMES, BANDS]), encoder, strips)
    x = graph.normalise(x, encoder / "patch_embed.norm", epsilon)
    # Where each token of the image is in `x`. Tokens are moved only when a window needs it.
    rows, columns = strips * BANDS // _PATCH, STRIP_FRAMES // _PATCH
    places = np.arange(rows * columns).reshape(rows, columns)
    stages = zip(config["depths"], config["num_attention_heads"], strict=True)
    for stage, (depth, heads) in enumerate(stages):
        layer = encoder / f"layers.{stage}"
        for number in range(depth):
            shift = _WINDOW // 2 if number % 2 and places.shape[1] > _WINDOW else 0
            x, places = _into_windows(graph, x, places, shift)
            block = layer / f"blocks.{number}"
            bias = _position_bias(block, min(len(places), _WINDOW))
            if shift:
                bias = bias + _seam_mask(places, shift)
            x = _block(graph, x, block, heads, bias, epsilon)
        if stage < len(config["depths"]) - 1:
            x, places = _merged(graph, x, places, layer / "downsample", epsilon)
    pooled = graph.node("ReduceMean", graph.normalise(x, encoder / "norm", epsilon), axes=[0, 1])
    pooled = graph.reshape(pooled, 1, -1)
    graph.save(path, pooled, graph.projection(pooled, weights / "audio_projection"))


def _patches(graph: Graph, x: str, encoder: Weights, strips: int) -> str:
    norm = encoder / "batch_norm"
    scale = norm["weight"] / np.sqrt(norm["running_var"] + 1e-5)
    x = graph.node("Add", graph.node("Mul", x, scale), norm["bias"] - norm["running_mean"] * scale)
    x = graph.reshape(x, strips, STRIP_FRAMES // _PATCH, _PATCH, BANDS // _PATCH, _PATCH)
    x = graph.reshape(graph.node("Transpose", x, perm=[0, 3, 1, 4, 2]), 1, -1, _PATCH**2)
    weight, bias = (encoder / "patch_embed.proj").layer()
    return graph.exact_linear(x, weight.reshape(len(weight), -1), bias)


def _windows(image: np.ndarray) -> np.ndarray:
    """From (rows, columns) to (windows, tokens)."""
    height = min(len(image), _WINDOW)
    tiles = image.reshape(len(image) // height, height, -1, _WINDOW).swapaxes(1, 2)
    return tiles.reshape(-1, height * _WINDOW)


def _into_windows(graph: Graph, x: str, places: np.ndarray, shift: int) -> tuple[str, np.ndarray]:
    """One gather does the work of the reference's shift, partition and their reverses."""
    numbers = np.arange(places.size).reshape(places.shape)
    order = _windows(np.roll(numbers, -shift, axis=(0, 1)))
    x = graph.node("Gather", graph.reshape(x, places.size, -1), places.ravel()[order])
    return x, order.ravel().argsort().reshape(places.shape)


def _position_bias(block: Weights, rows: int) -> np.ndarray:
    """Of shape (heads, tokens, tokens), for windows of `rows` rows that stand for their repeats."""
    row, column = np.divmod(np.arange(_WINDOW**2), _WINDOW)
    up, left = (axis[:, None] - axis + _WINDOW - 1 for axis in (row, column))
    bias = block["attention.self.relative_position_bias_table"][up * (2 * _WINDOW - 1) + left]
    repeats, tokens = _WINDOW // rows, rows * _WINDOW
    bias = bias.transpose(2, 0, 1).reshape(-1, repeats, tokens, repeats, tokens)
    # Attending to every repeat of a token is attending to it once, with their weights summed.
    return np.logaddexp.reduce(bias, axis=3).mean(axis=1)


def _seam_mask(places: np.ndarray, shift: int) -> np.ndarray:
    """Keeps apart the tokens that the shift has brought together from opposite edges."""
    rows, columns = (np.arange(size) >= size - shift for size in places.shape)
    side = _windows(2 * rows[:, None] + columns)
    return np.where(side[:, None, :, None] == side[:, None, None, :], 0, _MASKED).astype("f4")


def _block(
    graph: Graph, x: str, block: Weights, heads: int, bias: np.ndarray, epsilon: float
) -> str:
    y = graph.normalise(x, block / "layernorm_before", epsilon)
    y = graph.attention(y, block / "attention.self", heads, bias)
    x = graph.node("Add", x, graph.linear(y, *(block / "attention.output.dense").layer()))
    y = graph.normalise(x, block / "layernorm_after", epsilon)
    y = graph.gelu(graph.linear(y, *(block / "intermediate.dense").layer()))
    return graph.node("Add", x, graph.linear(y, *(block / "output.dense").layer()))


def _merged(
    graph: Graph, x: str, places: np.ndarray, layer: Weights, epsilon: float
) -> tuple[str, np.ndarray]:
    """Each square of four tokens becomes one."""
    squares = np.stack([places[r::2, c::2] for c in (0, 1) for r in (0, 1)], axis=-1)
    x = graph.node("Gather", graph.reshape(x, places.size, -1), squares.reshape(-1, 4))
    x = graph.normalise(graph.reshape(x, 1, places.size // 4, -1), layer / "norm", epsilon)
    weight = layer["reduction.weight"]
    x = graph.linear(x, weight, np.zeros(len(weight), np.float32))
    return x, np.arange(places.size // 4).reshape(squares.shape[:2])
