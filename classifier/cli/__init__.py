"""`python -m classifier`. Each command is a module with `configure` and `run`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from classifier.cli import classify, evaluate, fetch, search, segment, similar, train, words
from classifier.errors import ClassifierError

_COMMANDS = {
    "classify": classify,
    "train": train,
    "evaluate": evaluate,
    "similar": similar,
    "search": search,
    "segment": segment,
    "fetch": fetch,
    "words": words,
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m classifier", description="Tell what a sound is.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.add_argument("--json", action="store_true", help="print one JSON object a line")
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name need not be valid text.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(_COMMANDS[options.command].run(options))
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ClassifierError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
