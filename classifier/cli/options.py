"""Options that several commands share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from classifier.encoder.audio import encoder_features
from classifier.encoder.folders import DEFAULT_ENCODER, Encoder, find_encoder, is_encoder_key
from classifier.errors import EncoderError
from classifier.features import BUILT_IN, FeatureSet, feature_set
from classifier.models.model import Model, load_model, shipped_model

# The encoder needs fewer, having heard all kinds of recordings already.
_COPIES, _ENCODER_COPIES = 8, 2


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def add_encoder(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoder",
        metavar="NAME|FOLDER|none",
        help=f"a CLAP model on the hub or in a folder (default: {DEFAULT_ENCODER})",
    )


def chosen_encoder(options: Namespace) -> Encoder | None:
    """Fetched on first need. Only the default one may be done without."""
    if (options.encoder or "").lower() == "none":
        return None
    try:
        return obtain(options.encoder or DEFAULT_ENCODER)
    except EncoderError as error:
        if options.encoder not in (None, DEFAULT_ENCODER):
            raise
        print(f"warning: {error} Using the light model, which hears less.", file=sys.stderr)
        return None


def obtain(name: str) -> Encoder:
    if encoder := find_encoder(name):
        return encoder
    from classifier.encoder.fetching import fetch

    return fetch(name)


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, help="what `train` wrote (default: the shipped one)")
    add_encoder(parser)


def chosen_model(options: Namespace) -> tuple[Model, Encoder | None]:
    """The encoder is fetched only if the model needs it."""
    model = load_model(options.model) if options.model else None
    encoder = None if model and not is_encoder_key(model.features) else chosen_encoder(options)
    model = model or shipped_model(encoder.key if encoder else None)
    if encoder and not is_encoder_key(model.features):
        print("warning: No model ships for this encoder. Using the light model.", file=sys.stderr)
    return model, encoder


def chosen_features(options: Namespace) -> tuple[FeatureSet, Encoder | None]:
    if encoder := None if options.features else chosen_encoder(options):
        return encoder_features(encoder), encoder
    return feature_set(options.features or "default"), None


def chosen_copies(options: Namespace, features: FeatureSet) -> int:
    usual = _ENCODER_COPIES if features.embed_phrases else _COPIES
    return usual if options.copies is None else int(options.copies)


def add_training(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=Path, help="a folder with a manifest.csv, or with one subfolder a label"
    )
    parser.add_argument(
        "--features", help=f"in place of the encoder's: {', '.join(BUILT_IN)}, or a dotted path"
    )
    add_encoder(parser)
    parser.add_argument(
        "--learner",
        choices=["ridge", "svm"],
        default="ridge",
        help="kernel ridge regression (default), or the paper's one-versus-one SVM",
    )
    parser.add_argument(
        "--copies",
        type=count,
        help=f"augmented copies of a clip (default: {_ENCODER_COPIES}, or {_COPIES} without CLAP)",
    )
