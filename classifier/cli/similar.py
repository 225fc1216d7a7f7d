"""Rank the files of a folder by how much they sound like a query."""

import json
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from classifier.cli.folder import folder_rows
from classifier.cli.options import add_encoder, chosen_encoder, count
from classifier.encoder.embeddings import Embeddings
from classifier.encoder.folders import Encoder
from classifier.encoder.space import space_of
from classifier.errors import ClassifierError, SkippedAudio, UnreadableAudio
from classifier.features import FeatureSet, feature_set
from classifier.models.similarity import DIMENSIONS, joined, load_space


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("query", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=count, help="show only this many of the nearest")
    add_encoder(parser)
    parser.add_argument(
        "--features",
        help="default is the hand-made space alone; any other set, such as wan2001, is normalised "
        "across the folder and ranked by Euclidean distance",
    )


def run(options: Namespace) -> int:
    is_other = options.features not in (None, "default")
    if is_other:
        features = feature_set(options.features)
        describe, key = partial(_features, features), features.key
    else:
        encoder = None if options.features else chosen_encoder(options)
        describe, key = partial(vectors_of, encoder), vectors_key(encoder)
    try:
        query = describe(options.query)
    except (UnreadableAudio, SkippedAudio) as error:
        raise ClassifierError(f"{options.query}: {error}") from error
    files, rows = folder_rows(options.folder, describe, key)
    distances = (_euclidean if is_other else _cosine)(np.vstack([query, rows]))
    for distance, found in sorted(zip(distances.tolist(), files, strict=True))[: options.limit]:
        line = {"path": str(found), "distance": distance}
        print(json.dumps(line) if options.json else f"{distance:.3f}  {found}")
    return 0


def vectors_of(encoder: Encoder | None, path: Path) -> np.ndarray:
    """A file's timbre, followed by its embedding if there is an encoder."""
    from classifier.analysis import analyse

    analysis = analyse(path, None, encoder)
    embedding = analysis.embedding
    return analysis.timbre if embedding is None else np.hstack([analysis.timbre, embedding.rows()])


def embeddings_in(rows: np.ndarray) -> Embeddings:
    """From rows that `vectors_of` gave with an encoder."""
    return Embeddings.from_rows(rows[:, DIMENSIONS:])


def vectors_key(encoder: Encoder | None) -> str:
    return load_space().id + (space_of(encoder).id if encoder else "")


def _features(features: FeatureSet, path: Path) -> np.ndarray:
    from classifier.training.extraction import read_samples

    return features(read_samples(path, features.rate))


def _cosine(rows: np.ndarray) -> np.ndarray:
    """The distance from the first row to each of the others."""
    if rows.shape[1] > DIMENSIONS:
        rows = joined(rows[:, :DIMENSIONS], embeddings_in(rows).vectors)
    return np.maximum(1 - rows[1:] @ rows[0], 0)


def _euclidean(rows: np.ndarray) -> np.ndarray:
    from classifier.papers import wan2001

    points = wan2001.normalised(rows)
    return wan2001.distances(points[0], points[1:])
