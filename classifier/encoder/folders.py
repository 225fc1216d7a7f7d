"""Where a machine keeps its converted encoders. Looking there needs no network and no library."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

from classifier.encoder import manifest
from classifier.errors import EncoderError

DEFAULT_ENCODER = "laion/clap-htsat-fused"
VERSION = 1
"""Raise this whenever the graphs or the embedding of a sound change."""

WEIGHTS = "model.safetensors"
EncoderName = str | os.PathLike[str]


@dataclass(frozen=True)
class Encoder:
    """A converted checkpoint."""

    folder: Path
    name: str
    """The name of its features, which holds a hash of the checkpoint's weights."""
    dimensions: int
    """The length of its embedding."""
    stamp: manifest.Stamp = field(default=(), repr=False)
    """Tells a mended folder from the damaged one, so that nothing loaded from that is reused."""

    @property
    def key(self) -> str:
        return f"{self.name}:{VERSION}"


def audio_graph(strips: int) -> str:
    return f"audio-{strips}.onnx"


def is_encoder_key(features: str) -> bool:
    return features.startswith("clap-")


def find_encoder(name: EncoderName) -> Encoder | None:
    """The encoder with this hub name or in this folder, if it is here and whole."""
    with suppress(EncoderError):
        return open_encoder(name)
    return None


def open_encoder(name: EncoderName) -> Encoder | None:
    """As `find_encoder`, but a damaged or unreadable one raises `EncoderError`."""
    # Unlike `Path.is_dir`, this does not raise where the working directory cannot be entered.
    own = read_encoder(Path(name)) if os.path.isdir(name) else None
    return own or read_encoder(cache_folder(name))


def read_encoder(folder: Path) -> Encoder | None:
    found = manifest.read(folder)
    if found is None or found.facts.get("version") != VERSION:
        return None
    return Encoder(folder, found.facts["name"], found.facts["dimensions"], found.stamp)


def cache_folder(name: EncoderName) -> Path:
    weights = Path(name, WEIGHTS)
    source = (weights.resolve(), weights.stat().st_mtime_ns) if os.path.isfile(weights) else (name,)
    digest = hashlib.sha256(ascii([*map(str, source), VERSION]).encode()).hexdigest()[:12]
    return cache_home() / f"{Path(name).name}-{digest}"


def cache_home() -> Path:
    return Path(os.environ.get("SOUNDSEARCH_CACHE") or user_cache_path("soundsearch"))
