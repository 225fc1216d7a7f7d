"""Convert a checkpoint to graphs, once for each machine."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError
from tqdm import tqdm

from classifier.encoder import folders, manifest, text
from classifier.encoder.audio_graph import build_audio_graph
from classifier.encoder.checkpoints import CONFIG, checkpoint, sha256
from classifier.encoder.folders import Encoder, EncoderName
from classifier.encoder.graph import Precision, Weights
from classifier.encoder.space import SPACE_FILE, fit_embedding_space, load_embedding_space
from classifier.encoder.text_graph import build_text_graph, token_tables
from classifier.errors import EncoderError


def fetch(name: EncoderName, into: Path | None = None) -> Encoder:
    """The encoder, ready to use. A damaged one is converted again.

    Other processes wait for the first, and none sees half of it.
    """
    target = into or folders.cache_folder(name)

    def ready() -> Encoder | None:
        with suppress(EncoderError):
            return folders.read_encoder(target) if into else folders.open_encoder(name)
        return None

    if found := ready():
        return found
    _refuse_damaged_copy(name)
    if into and into.exists() and any(into.iterdir()) and not (into / manifest.MANIFEST).exists():
        raise EncoderError(f"{into} holds other files. Name a new or an empty folder.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f"{target.name}.lock")):
            return ready() or _install(name, target)
    except OSError as error:
        raise EncoderError(f"Cannot write the encoder to {target}: {error.strerror}.") from error


def _refuse_damaged_copy(name: EncoderName) -> None:
    """A folder that `fetch -o` wrote has no checkpoint to mend it from."""
    try:
        if os.path.isdir(name):
            folders.read_encoder(Path(name))
    except EncoderError as error:
        advice = "Write the folder again with `python -m classifier fetch -o`."
        raise EncoderError(f"{error} {advice}") from error


def _install(name: EncoderName, target: Path) -> Encoder:
    partial, download = (target.with_name(f"{target.name}.{s}") for s in ("partial", "download"))
    shutil.rmtree(partial, ignore_errors=True)
    if converted := folders.find_encoder(name):
        shutil.copytree(converted.folder, partial, copy_function=shutil.copyfile)
    else:
        try:
            convert(checkpoint(name, download), partial)
        finally:
            shutil.rmtree(download, ignore_errors=True)
    shutil.rmtree(target, ignore_errors=True)
    partial.rename(target)
    encoder = folders.read_encoder(target)
    assert encoder
    return encoder


def convert(source: Path, target: Path, *, exact: bool = False) -> None:
    """Write the graphs. `exact` keeps their weights as floats, for comparing with the reference."""
    try:
        config = json.loads((source / CONFIG).read_bytes())
        json.loads((source / text.TOKENIZER).read_bytes())
        if not config["audio_config"].get("enable_fusion"):
            raise EncoderError(
                f"{source} is a CLAP checkpoint without fusion, which was trained on other mel "
                f"filters. Use a fused one, such as {folders.DEFAULT_ENCODER}."
            )
        name = f"clap-{sha256(source / folders.WEIGHTS)[:8]}"
        encoder = Encoder(target, name, config["projection_dim"])
        target.mkdir()
        _write_graphs(Weights(source / folders.WEIGHTS), config, encoder, exact)
    except (SafetensorError, KeyError, ValueError) as error:
        raise EncoderError(f"{source} is not a whole CLAP checkpoint ({error}).") from error
    shutil.copyfile(source / text.TOKENIZER, target / text.TOKENIZER)
    if load_embedding_space().features != encoder.key:
        tags = load_embedding_space().tags
        space = fit_embedding_space(encoder.key, tags, text.embed_phrases(encoder, tags))
        (target / SPACE_FILE).write_bytes(space.to_bytes())
    manifest.write(target, name=name, dimensions=encoder.dimensions, version=folders.VERSION)


def _write_graphs(weights: Weights, config: dict[str, Any], encoder: Encoder, exact: bool) -> None:
    target = encoder.folder
    # RoBERTa has a few huge activations, which a single scale for the tensor would flatten.
    audio_precision: Precision = "float" if exact else "tensor"
    text_precision: Precision = "float" if exact else "block"
    with tqdm(desc="Converting the encoder", total=3, disable=None, leave=False) as bar:
        for strips in (2, 4):
            path = target / folders.audio_graph(strips)
            build_audio_graph(weights, config["audio_config"], strips, audio_precision, path)
            bar.update()
        build_text_graph(weights, config["text_config"], text_precision, target / text.GRAPH)
        for file, table in zip(text.TABLES, token_tables(weights, text.MAX_TOKENS), strict=True):
            np.save(target / file, table)
