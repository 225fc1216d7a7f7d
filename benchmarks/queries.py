"""The requests that `benchmarks.scale` times, drawn afresh from Freesound's words for each seed."""

import re
from collections import Counter
from typing import Any

import numpy as np

from benchmarks import size
from benchmarks.library import freesound_texts
from classifier.taxonomy import GAVER_EVENTS

Cases = dict[str, list[dict[str, Any]]]


def common_words() -> list[str]:
    """The commonest first."""
    texts = (f"{row['title']} {row['tags']}".lower() for row in freesound_texts())
    counts = Counter(word for text in texts for word in set(re.findall("[a-z]{4,}", text)))
    return [word for word, _ in counts.most_common(size(3000, 200))]


def by_words(seed: int) -> Cases:
    """Those that the peers can answer too."""
    random, words, count = np.random.default_rng(seed), common_words(), size(40, 3)

    def drawn(pool: Any) -> list[str]:
        return random.choice(pool, count).tolist()

    tagged = [row["tags"].lower().split(";") for row in freesound_texts() if ";" in row["tags"]]
    pairs = [" ".join(tagged[n][:2]) for n in random.integers(len(tagged), size=count)]
    events = drawn(GAVER_EVENTS)
    return {
        "common word": [{"query": word, "literal": 1} for word in drawn(words[:60])],
        "rarer word": [{"query": word, "literal": 1} for word in drawn(words[60:])],
        "two tags": [{"query": pair, "literal": 1} for pair in pairs],
        "word + class": [
            {"query": f"{w} + {e}"} for w, e in zip(drawn(words[:150]), events, strict=True)
        ],
        "class": [{"query": event} for event in drawn([*GAVER_EVENTS, "liquid", "music"])],
    }
