"""Download and convert the encoder ahead of its first use."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from classifier.cli.options import add_encoder
from classifier.encoder.folders import DEFAULT_ENCODER


def configure(parser: ArgumentParser) -> None:
    add_encoder(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help="a folder to copy to other machines, and name in ENCODER (default: the user's cache)",
    )


def run(options: Namespace) -> int:
    from classifier.encoder.fetching import fetch

    output = options.output and options.output.resolve()
    encoder = fetch(options.encoder or DEFAULT_ENCODER, output)
    summary = {"folder": str(encoder.folder), "features": encoder.key}
    print(json.dumps(summary) if options.json else f"The encoder is ready in {encoder.folder}")
    return 0
