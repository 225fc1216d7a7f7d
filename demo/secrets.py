import secrets
from contextlib import suppress
from pathlib import Path


def stored_secret(path: Path, size: int) -> str:
    """A random secret, made on first use and kept where only this user can read it."""
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(secrets.token_hex(size))
    return path.read_text()
