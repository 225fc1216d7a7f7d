"""Get a model as it was published, from a folder or from the model hub."""

import hashlib
import os
import sys
from pathlib import Path

from classifier.encoder.folders import DEFAULT_ENCODER, WEIGHTS, EncoderName
from classifier.encoder.text import TOKENIZER
from classifier.errors import DownloadError, EncoderError

CONFIG = "config.json"
_FILES = (CONFIG, TOKENIZER, WEIGHTS)
_REVISIONS = {DEFAULT_ENCODER: "365dea6ef167def6676140ed93bbc43f84dabb28"}
_DIGESTS = {
    DEFAULT_ENCODER: {
        CONFIG: "b1d63489dc5061da229c23d2b11e9ca731639574449f82319fabb01da7fcf480",
        TOKENIZER: "77ef92283d67f0d97e1454909a964afcbfa2019f0fb9f18f8e88d5c25c3ba729",
        WEIGHTS: "3f648de6d030e17494be455d323b8d191233fbae0c7ce0ba745fd21a926a63a6",
    }
}


def checkpoint(name: EncoderName, download_to: Path | None = None) -> Path:
    """The model's folder. One that is not here goes to `download_to`, or to the hub's own cache."""
    if not isinstance(name, str) or os.path.isdir(name) or os.path.isabs(name):
        if missing := [file for file in _FILES if not os.path.isfile(Path(name, file))]:
            raise EncoderError(
                f"{name} holds neither what `python -m classifier fetch` writes, "
                f"nor a CLAP checkpoint's {missing[0]}."
            )
        return Path(name)
    return _cached(name) or _downloaded(name, download_to)


def sha256(file: Path) -> str:
    hashed = hashlib.sha256()
    with file.open("rb") as opened:
        while block := opened.read(2**22):
            hashed.update(block)
    return hashed.hexdigest()


def _cached(name: str) -> Path | None:
    """Another program may have put the model in the hub client's cache."""
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(name, file, revision=_REVISIONS.get(name)) for file in _FILES]
    if not all(isinstance(path, str) for path in paths):
        return None
    folder = Path(str(paths[0])).parent
    return None if _altered_file(name, folder) else folder


def _downloaded(name: str, folder: Path | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        paths = [
            hf_hub_download(name, file, revision=_REVISIONS.get(name), local_dir=folder)
            for file in _FILES
        ]
    except Exception as error:  # The hub's client has had a different HTTP library each year.
        raise _download_error(name, error) from error
    if altered := _altered_file(name, Path(paths[0]).parent):
        altered.resolve().unlink()
        raise EncoderError(f"The download of {name} is damaged ({altered.name}). Try again.")
    return Path(paths[0]).parent


def _altered_file(name: str, folder: Path) -> Path | None:
    pinned = _DIGESTS.get(name, {}).items()
    return next((folder / file for file, sum_ in pinned if sha256(folder / file) != sum_), None)


def _download_error(name: str, error: BaseException) -> DownloadError:
    """The client reports most failures as a file that its cache lacks, with the cause inside."""
    start = f"Cannot download {name} from the model hub"
    while True:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return DownloadError(f"{start}: it answered with HTTP status {status}.", status)
        if (cause := error.__cause__ or error.__context__) is None:
            reason = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
            return DownloadError(f"{start}: {reason}.")
        error = cause
