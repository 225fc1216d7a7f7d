"""Download a checkpoint and convert it, once for each machine."""

import hashlib
import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError
from tqdm import tqdm

from classifier.encoder import folders, text
from classifier.encoder.audio_graph import build_audio_graph
from classifier.encoder.folders import Encoder, EncoderName
from classifier.encoder.graph import Precision, Weights
from classifier.encoder.space import SPACE_FILE, fit_embedding_space, load_embedding_space
from classifier.encoder.text_graph import build_text_graph, token_tables
from classifier.errors import EncoderError

_CONFIG = "config.json"
_FILES = (_CONFIG, text.TOKENIZER, folders.WEIGHTS)


def fetch(name: EncoderName, into: Path | None = None) -> Encoder:
    """The encoder, ready to use. Other processes wait for the first, and none sees half of it."""
    target = into or folders.cache_folder(name)

    def ready() -> Encoder | None:
        return folders.read_encoder(target) if into else folders.find_encoder(name)

    if found := ready():
        return found
    if into and into.exists() and any(into.iterdir()) and not (into / folders.MANIFEST).exists():
        raise EncoderError(f"{into} holds other files. Name a new or an empty folder.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f"{target.name}.lock")):
            return ready() or _install(name, target)
    except OSError as error:
        raise EncoderError(f"Cannot write the encoder to {target}: {error.strerror}.") from error


def _install(name: EncoderName, target: Path) -> Encoder:
    partial = target.with_name(f"{target.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    if converted := folders.find_encoder(name):
        shutil.copytree(converted.folder, partial)
    else:
        convert(checkpoint(name), partial)
    shutil.rmtree(target, ignore_errors=True)
    partial.rename(target)
    encoder = folders.read_encoder(target)
    assert encoder
    return encoder


def checkpoint(name: EncoderName) -> Path:
    """The folder of the model as it was published, downloaded if `name` is no folder."""
    if Path(name).is_dir() or not isinstance(name, str) or Path(name).is_absolute():
        if missing := [file for file in _FILES if not Path(name, file).is_file()]:
            raise EncoderError(
                f"{name} holds neither what `python -m classifier fetch` writes, "
                f"nor a CLAP checkpoint's {missing[0]}."
            )
        return Path(name)
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
    revision = folders.REVISION if name == folders.DEFAULT_ENCODER else None
    try:
        paths = [hf_hub_download(name, file, revision=revision) for file in _FILES]
    except Exception as error:  # The hub's client has had a different HTTP library each year.
        cause = type(error).__name__
        raise EncoderError(f"Cannot download {name} from the model hub ({cause}).") from error
    return Path(paths[0]).parent


def convert(source: Path, target: Path, *, exact: bool = False) -> None:
    """Write the graphs. `exact` keeps their weights as floats, for comparing with the reference."""
    target.mkdir()
    try:
        config = json.loads((source / _CONFIG).read_bytes())
        name = f"clap-{_digest(source / folders.WEIGHTS)}"
        encoder = Encoder(target, name, config["projection_dim"])
        _write_graphs(Weights(source / folders.WEIGHTS), config, encoder, exact)
    except (SafetensorError, KeyError, ValueError) as error:
        raise EncoderError(f"{source} is not a whole CLAP checkpoint ({error}).") from error
    shutil.copyfile(source / text.TOKENIZER, target / text.TOKENIZER)
    if load_embedding_space().features != encoder.key:
        tags = load_embedding_space().tags
        space = fit_embedding_space(encoder.key, tags, text.embed_phrases(encoder, tags))
        (target / SPACE_FILE).write_bytes(space.to_bytes())
    sizes = {file.name: file.stat().st_size for file in target.iterdir()}
    manifest = {"name": encoder.name, "dimensions": encoder.dimensions, "sizes": sizes}
    (target / folders.MANIFEST).write_text(json.dumps({**manifest, "version": folders.VERSION}))


def _write_graphs(weights: Weights, config: dict[str, Any], encoder: Encoder, exact: bool) -> None:
    target = encoder.folder
    # RoBERTa has a few huge activations, which a single scale for the tensor would flatten.
    audio_precision: Precision = "float" if exact else "tensor"
    text_precision: Precision = "float" if exact else "block"
    with tqdm(desc="Converting the encoder", total=3, disable=None, leave=False) as bar:
        for strips in (2, 4):
            path = encoder.audio_graph(strips)
            build_audio_graph(weights, config["audio_config"], strips, audio_precision, path)
            bar.update()
        build_text_graph(weights, config["text_config"], text_precision, target / text.GRAPH)
        for file, table in zip(text.TABLES, token_tables(weights, text.MAX_TOKENS), strict=True):
            np.save(target / file, table)


def _digest(file: Path) -> str:
    hashed = hashlib.sha256()
    with file.open("rb") as opened:
        while block := opened.read(2**22):
            hashed.update(block)
    return hashed.hexdigest()[:8]
