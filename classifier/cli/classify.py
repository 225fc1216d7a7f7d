"""Print the category, the kind and the event of each file."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from classifier.analysis import analyse
from classifier.categories.assigning import Categoriser
from classifier.categories.naming import Text
from classifier.categories.phrases import embed_tree
from classifier.categories.tree import shipped_tree, split
from classifier.cli.options import add_model, chosen_model
from classifier.encoder.folders import Encoder
from classifier.errors import SkippedAudio, UnreadableAudio
from classifier.models.model import Model
from classifier.search import ucs, words


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    add_model(parser)


def run(options: Namespace) -> int:
    model, encoder = chosen_model(options)
    tree, failed = shipped_tree(), False
    categoriser = Categoriser(tree, embed_tree(tree, encoder)) if encoder else None
    for path in tqdm(options.files, "Classifying", disable=None, delay=0.5, leave=False):
        result = _classify(path, model, encoder, categoriser)
        failed |= "error" in result
        tqdm.write(json.dumps(result) if options.json else _describe(result), sys.stdout)
    return int(failed)


def _classify(
    path: str, model: Model, encoder: Encoder | None, categoriser: Categoriser | None
) -> dict[str, Any]:
    try:
        analysis = analyse(path, model, encoder)
    except (UnreadableAudio, SkippedAudio) as error:
        return {"path": path, "error": str(error)}
    except OSError as error:
        return {"path": path, "error": f"The file cannot be read: {error.strerror}."}
    prediction, category = analysis.prediction, ""
    if categoriser and (embedding := analysis.embedding) is not None:
        name = Text(words.index_terms([ucs.spelt_out(Path(path).name)]))
        [category] = categoriser.paths(embedding.vectors[None], [name])
    return {
        "path": path,
        "duration": analysis.duration,
        "category": split(category)[1],
        "category_parent": split(category)[0],
        "kind": prediction.kind,
        "kind_probabilities": prediction.kind_probabilities,
        "event": prediction.event,
        "event_probabilities": prediction.event_probabilities,
    }


def _describe(result: dict[str, Any]) -> str:
    if "error" in result:
        return f"{result['path']}: {result['error']}"
    kind, event = result["kind"], result["event"]
    line = f"{result['path']}: {result['duration']:.2f} s, "
    line += f"{kind} {result['kind_probabilities'][kind]:.0%}"
    line += f", {event} {result['event_probabilities'][event]:.0%}" if event else ""
    category = result["category"] or result["category_parent"]
    return f"{line}, {category}" if category else line
