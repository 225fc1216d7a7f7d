"""Turn words into a vector, where this machine has the encoder."""

import logging
from functools import lru_cache

import numpy as np

from classifier.encoder.folders import Encoder
from classifier.encoder.space import space_of
from classifier.encoder.text import embed_phrases
from classifier.errors import EncoderError
from soundsearch.models.encoder import local_encoder

logger = logging.getLogger(__name__)


def vector_of(description: str) -> np.ndarray | None:
    """None for no words, or on a machine that lacks the encoder. A web process never fetches it."""
    try:
        encoder = local_encoder() if description else None
        return _vector(encoder, description) if encoder else None
    except EncoderError as error:
        logger.warning("Searching by text alone: %s", error)
        return None


@lru_cache(maxsize=4096)
def _vector(encoder: Encoder, description: str) -> np.ndarray:
    return space_of(encoder).project(embed_phrases(encoder, [description])[0])
