"""Where a machine keeps its converted encoders. Looking there needs no network and no library."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

DEFAULT_ENCODER = "laion/clap-htsat-fused"
REVISION = "365dea6ef167def6676140ed93bbc43f84dabb28"
VERSION = 1
"""Raise this whenever the graphs or the embedding of a sound change."""

MANIFEST, WEIGHTS = "encoder.json", "model.safetensors"
EncoderName = str | os.PathLike[str]


@dataclass(frozen=True)
class Encoder:
    """A converted checkpoint."""

    folder: Path
    name: str
    """The name of its features, which holds a hash of the checkpoint's weights."""
    dimensions: int
    """Of its embedding."""

    @property
    def key(self) -> str:
        return f"{self.name}:{VERSION}"

    def audio_graph(self, strips: int) -> Path:
        return self.folder / f"audio-{strips}.onnx"


def is_encoder_key(features: str) -> bool:
    return features.startswith("clap-")


def find_encoder(name: EncoderName) -> Encoder | None:
    """The encoder with this hub name or in this folder, if it is ready on this machine."""
    return read_encoder(Path(name)) or read_encoder(cache_folder(name))


def read_encoder(folder: Path) -> Encoder | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        is_whole = all((folder / f).stat().st_size == n for f, n in manifest["sizes"].items())
    except (OSError, ValueError):
        return None
    is_usable = is_whole and manifest["version"] == VERSION
    return Encoder(folder, manifest["name"], manifest["dimensions"]) if is_usable else None


def cache_folder(name: EncoderName) -> Path:
    weights = Path(name, WEIGHTS)
    source = (weights.resolve(), weights.stat().st_mtime_ns) if weights.is_file() else (name,)
    digest = hashlib.sha256(ascii([*map(str, source), VERSION]).encode()).hexdigest()[:12]
    return cache_home() / f"{Path(name).name}-{digest}"


def cache_home() -> Path:
    return Path(os.environ.get("SOUNDSEARCH_CACHE") or user_cache_path("soundsearch"))
