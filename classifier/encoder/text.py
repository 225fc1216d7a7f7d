"""Embed English text."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from classifier.encoder import sessions
from classifier.encoder.folders import Encoder
from classifier.models.similarity import unit

GRAPH, TOKENIZER, TABLES = "text.onnx", "tokenizer.json", ("tokens.npy", "positions.npy")
MAX_TOKENS = 77
_TEXTS_AT_ONCE = 16


def embed_phrases(encoder: Encoder, phrases: Sequence[str]) -> np.ndarray:
    """Each is the mean of itself and of a caption like those that CLAP was trained on."""
    texts = [text for phrase in phrases for text in (phrase, f"This is a sound of {phrase}.")]
    return unit(embed_texts(encoder, texts).reshape(len(phrases), 2, -1).sum(axis=1))


def embed_texts(encoder: Encoder, texts: Sequence[str]) -> np.ndarray:
    """Unit vectors. Only a text's first `MAX_TOKENS` tokens count."""
    tokenizer, tokens, positions = _tables(encoder)
    rows = []
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        batch = [_token_ids(tokenizer, text) for text in texts[first : first + _TEXTS_AT_ONCE]]
        owner = np.repeat(np.arange(len(batch)), list(map(len, batch)))
        [[embeddings]] = sessions.run(
            encoder,
            GRAPH,
            tokens=np.concatenate([tokens[ids] + positions[: len(ids)] for ids in batch])[None],
            mask=np.where(owner[:, None] == owner, 0, -1e4).astype(np.float32),
            starts=np.searchsorted(owner, np.arange(len(batch))).astype(np.int64),
        )
        rows.append(embeddings)
    return unit(np.concatenate(rows))


def _token_ids(tokenizer: Any, text: str) -> list[int]:
    *ids, end = tokenizer.encode(text.encode(errors="replace").decode()).ids
    return [*ids[: MAX_TOKENS - 1], end]


@lru_cache(maxsize=2)
def _tables(encoder: Encoder) -> tuple[Any, np.ndarray, np.ndarray]:
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(str(encoder.folder / TOKENIZER))
    tokens, positions = (np.load(encoder.folder / file, mmap_mode="r") for file in TABLES)
    # From 1.0, which needs Python 3.11, a tokenizer must be compiled before use.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, tokens, positions
