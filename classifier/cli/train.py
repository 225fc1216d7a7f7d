"""Train a model, and write it with its training features and credits."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from classifier.cli.options import add_training, chosen_copies, chosen_features
from classifier.encoder import space
from classifier.models.model import MODEL_FILE
from classifier.models.similarity import SPACE_FILE
from classifier.segmentation.moments import WINDOWS_FILE
from classifier.training.credits import credit_files
from classifier.training.dataset import read_dataset
from classifier.training.training_set import TRAINING_SET_FILE, TrainingSet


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
    from classifier.papers.methods import LEARNERS
    from classifier.segmentation.window_training import (
        fit_background_detector,
        fit_window_classifier,
        window_training_set,
    )
    from classifier.segmentation.windows import pack_window_classifier
    from classifier.training.extraction import extract_training_set
    from classifier.training.fitting import train_model
    from classifier.training.projection import fit_space

    clips, (features, _) = read_dataset(options.dataset), chosen_features(options)
    copies = chosen_copies(options, features)
    options.output.mkdir(parents=True, exist_ok=True)
    stored = extract_training_set(clips, features, copies=copies).to_bytes()
    # Learn from the features as stored, so that retraining on a site starts from this model.
    examples = TrainingSet.from_bytes(stored)
    print("Fitting both stages...", file=sys.stderr)
    model = train_model(examples, LEARNERS[options.learner])
    files = {TRAINING_SET_FILE: stored, MODEL_FILE: model.to_bytes()}
    if options.all and features.embed_phrases:
        tags = space.load_embedding_space().tags
        fitted = space.fit_embedding_space(features.key, tags, features.embed_phrases(tags))
        files[space.SPACE_FILE] = fitted.to_bytes()
        detector = fit_background_detector(examples, features)
        files[WINDOWS_FILE] = pack_window_classifier(detector, features.key)
    elif options.all:
        files[SPACE_FILE] = fit_space(examples).to_bytes()
        windows = window_training_set(clips, copies + 1)
        files[WINDOWS_FILE] = pack_window_classifier(fit_window_classifier(windows), windows.key)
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
