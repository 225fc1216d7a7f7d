"""Embed the common words of many titles and tags, and the categories' phrases, as they ship."""

import gzip
import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from classifier.categories.phrases import PHRASES_FILE, PhraseVectors, texts_of
from classifier.categories.tree import shipped_tree
from classifier.cli.options import add_encoder, obtain
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.encoder.space import space_of
from classifier.encoder.text import embed_phrases
from classifier.models.archive import SHIPPED_CLAP
from classifier.models.similarity import DIMENSIONS
from classifier.search import word_vectors
from classifier.tables import read_table
from classifier.training.training_set import load_training_set


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("table", type=Path, help="gzipped CSV, with title and tags (split on ;)")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder")
    add_encoder(parser)


def run(options: Namespace) -> int:
    rows = read_table(gzip.decompress(options.table.read_bytes()), required=["title", "tags"])
    texts = ((row["title"], row["tags"].lower().split(";")) for row in rows)
    vocabulary = word_vectors.common_words(texts)
    space = space_of(encoder := obtain(options.encoder or DEFAULT_ENCODER))
    vectors = space.project(embed_phrases(encoder, vocabulary))
    file = options.output / word_vectors.WORDS_FILE
    file.write_bytes(word_vectors.pack(space.id, vocabulary, vectors))
    phrases = texts_of(shipped_tree())
    embedded = dict(zip(phrases, space.project(embed_phrases(encoder, phrases)), strict=True))
    sounds = load_training_set(SHIPPED_CLAP)
    is_same = space.features == sounds.key
    centre = space.project(sounds.features).mean(axis=0) if is_same else np.zeros(DIMENSIONS)
    (options.output / PHRASES_FILE).write_bytes(
        PhraseVectors(space.id, embedded, centre).to_bytes()
    )
    summary = {"file": str(file), "words": len(vocabulary)}
    print(json.dumps(summary) if options.json else f"Embedded {len(vocabulary)} words: {file}")
    return 0
