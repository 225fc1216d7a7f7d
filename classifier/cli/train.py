"""Train a model, and write it with its training features and credits."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from classifier.cli.options import add_training
from classifier.credits import credit_files
from classifier.dataset import read_dataset
from classifier.examples import EXAMPLES_FILE, Examples
from classifier.features import feature_set
from classifier.model import MODEL_FILE
from classifier.segmentation.moments import WINDOWS_FILE
from classifier.similarity import SPACE_FILE


def configure(parser: ArgumentParser) -> None:
    add_training(parser)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("model"), help="a folder (default: ./model)"
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="also fit the similarity space and the window classifier, as the package ships them",
    )


def run(options: Namespace) -> int:
    # scikit-learn takes a second to import, which `classify` should not pay.
    from classifier.extraction import extract_examples
    from classifier.learning import LEARNERS, train_model
    from classifier.learning.space import fit_space
    from classifier.learning.windows import fit_window_stage, window_examples
    from classifier.segmentation.segmenter import pack_window_stage

    clips, features = read_dataset(options.dataset), feature_set(options.features)
    options.output.mkdir(parents=True, exist_ok=True)
    stored = extract_examples(clips, features, copies=options.copies).to_bytes()
    # Learn from the features as stored, so that retraining on a site starts from this model.
    examples = Examples.from_bytes(stored)
    print("Fitting both stages...", file=sys.stderr)
    model = train_model(examples, LEARNERS[options.learner])
    files = {EXAMPLES_FILE: stored, MODEL_FILE: model.to_bytes()}
    if options.all:
        files[SPACE_FILE] = fit_space(examples).to_bytes()
        windows = window_examples(clips, options.copies + 1)
        files[WINDOWS_FILE] = pack_window_stage(fit_window_stage(windows), windows.key)
    files |= {name: text.encode() for name, text in credit_files(clips).items()}
    for name, content in files.items():
        (options.output / name).write_bytes(content)
    used = int(examples.original.sum())
    summary = {
        "model": str(options.output / MODEL_FILE),
        "features": model.features,
        "clips": used,
        "left_out": len(clips) - used,
        "kinds": model.kind.classes,
        "events": model.event.classes,
    }
    print(json.dumps(summary) if options.json else f"Trained on {used} clips: {summary['model']}")
    return 0
