"""The one file format for models and training sets: plain arrays and a JSON manifest in a zip.

Never a pickle, so opening a file runs no code and needs no particular scikit-learn.
"""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from classifier.errors import ModelError

FORMAT_VERSION = 2
SHIPPED = Path(__file__).parents[1] / "data"
"""The light model, which needs no encoder."""
SHIPPED_CLAP = SHIPPED / "clap"


@dataclass(frozen=True)
class Archive:
    manifest: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def under(self, prefix: str) -> dict[str, np.ndarray]:
        start = f"{prefix}."
        return {k.removeprefix(start): v for k, v in self.arrays.items() if k.startswith(start)}


def prefixed(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def pack(content: str, manifest: dict[str, Any], arrays: dict[str, Any]) -> bytes:
    header = json.dumps({"content": content, "format": FORMAT_VERSION, **manifest})
    buffer = io.BytesIO()
    np.savez_compressed(buffer, manifest=np.array(header), **arrays)
    return buffer.getvalue()


def unpack(content: str, data: bytes) -> Archive:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as file:
            arrays = dict(file)
        manifest = json.loads(str(arrays.pop("manifest")))
        found, version = manifest["content"], manifest["format"]
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(f"This is not a {content} file, or it is damaged.") from error
    if found != content:
        raise ModelError(f"This is a {found} file, not a {content} file.")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"This {content} file has format {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade django-soundsearch."
        )
    return Archive(manifest, arrays)


def read_file(path: Path, name_in_folder: str) -> bytes:
    """The bytes of a file, or of the file of that name in a folder that `train` wrote."""
    path = path / name_in_folder if path.is_dir() else path
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error
