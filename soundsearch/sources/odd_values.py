"""A value that the host cannot give for one sound costs that sound that value, and nothing more."""

import logging
import math
import sqlite3
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeVar

from celery.exceptions import SoftTimeLimitExceeded
from django.db import InterfaceError, OperationalError

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
_PROBLEMS = "_soundsearch_problems"


def or_fallback(name: str, sound: Any, read: Callable[[], Result], fallback: Result) -> Result:
    """If `read` fails, the sound keeps the reason for `problems_of`."""
    try:
        return read()
    except Exception as error:  # This is the host's own code.
        if _is_passing(error):
            raise
        vars(sound).setdefault(_PROBLEMS, {})[name] = f"{type(error).__name__}: {error}"[:200]
        return fallback


def _is_passing(error: Exception) -> bool:
    """Whether it says nothing about the sound. SQLite reports bad data as an operational error."""
    if isinstance(error, OperationalError) and isinstance(error.__cause__, sqlite3.Error):
        return "locked" in str(error)
    return isinstance(error, OperationalError | InterfaceError | SoftTimeLimitExceeded)


def problems_of(sound: Any) -> dict[str, str]:
    """Why each of the values that were asked of this object could not be read."""
    return dict(vars(sound).get(_PROBLEMS, {}))


def report(key: Any, name: str, problem: str) -> None:
    logger.warning("Sound %s goes without its %s. %s", key, name, ascii(problem)[1:-1])


def as_text(value: Any) -> str:
    """A lone surrogate, as in a name from `os.fsdecode`, could be neither stored nor sent."""
    return str(value).encode(errors="replace").decode()


def _seconds(value: Any) -> float | None:
    return float(value) if value and 0 < float(value) < math.inf else None


def _count(value: Any) -> int:
    if (count := int(value or 0)).bit_length() > 63:
        raise OverflowError("The count is too large.")
    return count


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _unchanged(value: Any) -> Any:
    return value


# Each getter has a function that cleans its value, and that makes its fallback out of None.
_INDEXED: dict[str, Callable[[Any], Any]] = {
    "title": lambda text: as_text(text or ""),
    "description": lambda text: as_text(text or ""),
    "tags": lambda tags: list(map(as_text, tags or ())),
    "duration": _seconds,
    "downloads": _count,
}
_SHOWN: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["page_url", "audio_url", "author"], _unchanged),
    "allows_excerpts": bool,
    "result_fields": lambda fields: _finite(dict(fields or {})),
}


def guard(source: Any) -> None:
    """Make this object's getters give their fallback for a sound that they fail on."""
    for name, clean in (_INDEXED | _SHOWN).items():
        setattr(source, name, partial(_guarded, name, getattr(source, name), clean))


def _guarded(name: str, getter: Callable[..., Any], clean: Callable[..., Any], sound: Any) -> Any:
    value = or_fallback(name, sound, lambda: clean(getter(sound)), clean(None))
    # Indexing reports the others, when they change.
    if name in _SHOWN and (problem := vars(sound).get(_PROBLEMS, {}).get(name)):
        _report_once(sound.pk, name, problem)
    return value


_report_once = lru_cache(maxsize=10_000)(report)
