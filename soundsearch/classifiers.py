"""Which model classifies the site's sounds."""

from pathlib import Path

from classifier.model import Model, load_model
from soundsearch.conf import options


def active_model() -> Model:
    return load_model(Path(options().MODEL))
