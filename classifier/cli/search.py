"""Find the files of a folder that sound like a description, whatever they are called."""

import json
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from classifier.cli.folder import folder_rows
from classifier.cli.options import add_encoder, count, obtain
from classifier.cli.similar import embeddings_in, vectors_key, vectors_of
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.encoder.space import space_of
from classifier.encoder.text import embed_phrases
from classifier.errors import ClassifierError
from classifier.search.folder import search
from classifier.search.query import Vocabulary, parse
from classifier.search.word_vectors import load_word_vectors


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("words", help='in English, as in "glass breaking" or "birds -crow"')
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=count, help="show only this many of the best")
    add_encoder(parser)


def run(options: Namespace) -> int:
    if (options.encoder or "").lower() == "none":
        raise ClassifierError("Searching by description needs an encoder.")
    if not (query := parse(options.words, Vocabulary())).typed:
        raise ClassifierError("Describe the sound in a word or more.")
    space = space_of(encoder := obtain(options.encoder or DEFAULT_ENCODER))
    files, rows = folder_rows(options.folder, partial(vectors_of, encoder), vectors_key(encoder))
    found = search(
        query,
        [path.stem for path in files],
        embeddings_in(rows),
        lambda text: space.project(embed_phrases(encoder, [text])[0]),
        load_word_vectors(space.id),
    )
    for row, score, matched in found[: options.limit]:
        line = {"path": str(files[row]), "score": score, "matched": matched}
        print(json.dumps(line) if options.json else f"{score:.3f}  {matched:<5}  {files[row]}")
    if not found:
        print("Nothing here is called that, or sounds like it.", file=sys.stderr)
    return 0
