import pytest

from classifier.encoder.folders import DEFAULT_ENCODER
from tests import needs
from tests.app.conftest import moderator, visit

__all__ = ["moderator", "visit"]


def recording(label, number=0):
    """Each number is from another source recording."""
    files = sorted((needs.recordings("esc10") / label).glob("*.ogg"))
    return list({file.name.split("-")[1]: file for file in files}.values())[number]


@pytest.fixture
def upload(library, configure, clap):
    configure(ENCODER=DEFAULT_ENCODER)

    def add(title, label, number=0, **text):
        sound = library.upload(title, recording(label, number).read_bytes(), **text)
        library.work()
        return sound

    return add


@pytest.fixture
def farm(upload):
    """By title. None says what it is."""
    labels = {"A": "dog", "B": "rooster", "C": "rain"}
    return {f"{k}{n}": upload(f"{k}{n}", labels[k], n) for k in labels for n in (1, 2, 3)}
