"""Print the kind and the event of each file."""

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from tqdm import tqdm

from classifier.analysis import analyse
from classifier.cli.options import add_model, chosen_model
from classifier.encoder.folders import Encoder
from classifier.errors import SkippedAudio, UnreadableAudio
from classifier.models.model import Model


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    add_model(parser)


def run(options: Namespace) -> int:
    model, encoder = chosen_model(options)
    failed = False
    for path in tqdm(options.files, "Classifying", disable=None, delay=0.5, leave=False):
        result = _classify(path, model, encoder)
        failed |= "error" in result
        tqdm.write(json.dumps(result) if options.json else _describe(result), sys.stdout)
    return int(failed)


def _classify(path: str, model: Model, encoder: Encoder | None) -> dict[str, Any]:
    try:
        analysis = analyse(path, model, encoder)
    except (UnreadableAudio, SkippedAudio) as error:
        return {"path": path, "error": str(error)}
    except OSError as error:
        return {"path": path, "error": f"The file cannot be read: {error.strerror}."}
    prediction = analysis.prediction
    return {
        "path": path,
        "duration": analysis.duration,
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
    return f"{line}, {event} {result['event_probabilities'][event]:.0%}" if event else line
