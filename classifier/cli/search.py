"""Find the files of a folder that sound like a description, whatever they are called."""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from classifier.cli.folder import folder_rows
from classifier.cli.options import add_encoder, count, obtain
from classifier.cli.similar import vectors_key, vectors_of
from classifier.encoder import ranking
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.encoder.space import space_of
from classifier.encoder.text import embed_phrases
from classifier.errors import ClassifierError
from classifier.models.similarity import DIMENSIONS
from classifier.stemming import english_stem


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("words", help='in English, as in "glass breaking"')
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=count, help="show only this many of the best")
    add_encoder(parser)


def run(options: Namespace) -> int:
    if (options.encoder or "").lower() == "none":
        raise ClassifierError("Searching by description needs an encoder.")
    if not (wanted := _stems(options.words)):
        raise ClassifierError("Describe the sound in a word or more.")
    encoder, description = obtain(options.encoder or DEFAULT_ENCODER), options.words.lower()
    files, rows = folder_rows(options.folder, partial(vectors_of, encoder), vectors_key(encoder))
    vectors, hubness = rows[:, DIMENSIONS:-1], rows[:, -1]
    query = space_of(encoder).project(embed_phrases(encoder, [description])[0])
    said = np.array([len(wanted & _stems(path.stem)) / len(wanted) for path in files])
    scores = vectors @ query - hubness + ranking.WORDS_WORTH * said

    bar, best = ranking.cut_off(encoder, description), np.argsort(-scores)[: ranking.SEEDS]
    is_heard = np.zeros(len(files), bool)
    if len(seeds := best[scores[best] >= bar]):
        agreement = vectors @ ranking.centre(vectors[seeds], scores[seeds])
        scores, is_heard = ranking.with_feedback(scores, agreement, scores[seeds[0]], bar)
    found = [n for n in np.argsort(-scores, kind="stable") if is_heard[n] or said[n] == 1]
    for n in found[: options.limit]:
        matched = "sound" if said[n] < 1 else "both" if is_heard[n] else "text"
        line = {"path": str(files[n]), "score": float(scores[n]), "matched": matched}
        print(json.dumps(line) if options.json else f"{scores[n]:.3f}  {matched:<5}  {files[n]}")
    if not found:
        print("Nothing here is called that, or sounds like it.", file=sys.stderr)
    return 0


def _stems(text: str) -> set[str]:
    words = re.findall(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+", text)
    return {english_stem(word.casefold()) for word in words}
