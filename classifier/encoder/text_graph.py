"""CLAP's text half: RoBERTa, from the vectors of a text's tokens."""

from pathlib import Path
from typing import Any

import numpy as np

from classifier.encoder.graph import Graph, Precision, Weights

# RoBERTa counts positions from after its padding token.
_FIRST_POSITION = 2


def token_tables(weights: Weights, max_tokens: int) -> tuple[np.ndarray, np.ndarray]:
    """The vector of each token and of each position. Mapped from disk, they take no memory."""
    tables = weights / "text_model.embeddings"
    positions = tables["position_embeddings.weight"][_FIRST_POSITION:][:max_tokens]
    tokens = tables["word_embeddings.weight"].astype(np.float16)
    return tokens, positions + tables["token_type_embeddings.weight"][0]


def build_text_graph(
    weights: Weights, config: dict[str, Any], precision: Precision, path: Path
) -> None:
    """Takes several texts as one sequence, since reading the weights is most of the work."""
    graph, model = Graph(precision), weights / "text_model"
    epsilon, depth = config.get("layer_norm_eps", 1e-12), config["num_hidden_layers"]
    x = graph.input("tokens", [1, "tokens", config["hidden_size"]])
    mask = graph.input("mask", ["tokens", "tokens"])
    starts = graph.input("starts", ["texts"], "int64")
    x = graph.normalise(x, model / "embeddings.LayerNorm", epsilon)

    def added(x: str, y: str, output: Weights) -> str:
        y = graph.linear(y, *(output / "dense").layer())
        return graph.normalise(graph.node("Add", x, y), output / "LayerNorm", epsilon)

    for number in range(depth):
        layer = model / f"encoder.layer.{number}"
        y = graph.attention(x, layer / "attention.self", config["num_attention_heads"], mask)
        if number == depth - 1:  # Only each text's first token is used.
            x, y = (graph.node("Gather", each, starts, axis=1) for each in (x, y))
        x = added(x, y, layer / "attention.output")
        y = graph.gelu(graph.linear(x, *(layer / "intermediate.dense").layer()))
        x = added(x, y, layer / "output")
    pooled = graph.node("Tanh", graph.exact_linear(x, *(model / "pooler.dense").layer()))
    graph.save(path, graph.projection(pooled, weights / "text_projection"))
