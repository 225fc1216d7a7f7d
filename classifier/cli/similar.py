"""Rank the files of a folder by how much they sound like a query."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from classifier.cli.options import count
from classifier.errors import ClassifierError
from classifier.features import feature_set
from classifier.models.similarity import load_space
from classifier.papers import wan2001
from classifier.training.dataset import audio_files


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("query", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=count, help="show only this many of the nearest")
    parser.add_argument(
        "--features",
        default="default",
        help="any other set, such as wan2001, is normalised across the folder and ranked by "
        "Euclidean distance",
    )


def run(options: Namespace) -> int:
    from classifier.training.extraction import file_features, in_parallel

    files, name = audio_files(options.folder), feature_set(options.features).name
    query = file_features(options.query, name)
    if isinstance(query, str):
        raise ClassifierError(f"{options.query}: {query}")
    results = in_parallel(file_features, [(path, name) for path in files], "Analysing")
    rows = {}
    for path, result in zip(files, results, strict=True):
        if isinstance(result, str):
            tqdm.write(f"Left out {path}: {result}", sys.stderr)
        else:
            rows[str(path)] = result
    if not rows:
        raise ClassifierError(f"{options.folder} holds no audio.")
    distances = _distances(np.concatenate([query, *rows.values()]), name)
    for distance, found in sorted(zip(distances.tolist(), rows, strict=True))[: options.limit]:
        line = {"path": found, "distance": distance}
        print(json.dumps(line) if options.json else f"{distance:.3f}  {found}")
    return 0


def _distances(features: np.ndarray, name: str) -> np.ndarray:
    """From the first row to each of the others."""
    if name == "default":
        vectors = load_space().embed(features)
        return np.maximum(1 - vectors[1:] @ vectors[0], 0)
    points = wan2001.normalised(features)
    return wan2001.distances(points[0], points[1:])
