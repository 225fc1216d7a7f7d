"""The app's settings: `SOUNDSEARCH_SOUND_MODEL`, and the `SOUNDSEARCH` dict."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Q

from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.limits import MAX_SECONDS
from classifier.segmentation.moments import THRESHOLDS

MAX_PAGE_SIZE = 150
FIELD_KINDS = ("choice", "number", "date", "group", "text")


def _option(default: Any, expected: str, is_valid: Callable[[Any], bool]) -> Any:
    return field(default_factory=lambda: default, metadata={"rule": (expected, is_valid)})


def _text(default: str | None, expected: str) -> Any:
    return _option(default, expected, lambda value: isinstance(value, str) or value is default)


def _field_name(default: str | None = None) -> Any:
    return _text(default, "the name of a field of the sound model")


def _positive(default: float, unit: str = "seconds") -> Any:
    return _option(default, f"a positive number of {unit}", _is_positive)


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and value > 0


def _is_texts(value: Any) -> bool:
    return isinstance(value, list | tuple | set) and all(isinstance(item, str) for item in value)


def _is_urls(value: Any) -> bool:
    urls = [value] if isinstance(value, str) else value or []
    # Django's error reports would show a password in a URL.
    return _is_texts(urls) and all(re.fullmatch(r"https?://[^@\s]+", url) for url in urls)


def _is_synonyms(value: Any) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(word, str) and _is_texts(others) for word, others in value.items()
    )


def _is_fields(value: Any) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(name, str) and re.fullmatch("[a-z][a-z0-9_]*", name) and _is_field(given)
        for name, given in value.items()
    )


def _is_field(given: Any) -> bool:
    if not isinstance(given, Mapping):
        return False
    sources = {name: v for name, v in given.items() if name not in ("label", "searchable")}
    kinds = sources.keys() - {"key"}
    allowed = ("choice", "group") if "key" in given else FIELD_KINDS
    is_readable = all(isinstance(source, str) or callable(source) for source in sources.values())
    return is_readable and len(kinds) == 1 and kinds <= set(allowed)


@dataclass(frozen=True, eq=False)
class Options:
    """One field for each key of `SOUNDSEARCH`. docs/settings.md says what they do."""

    SOURCE: str = _text("soundsearch.sources.SoundSource", "the dotted path of a SoundSource")
    AUDIO_FIELD: str = _field_name("file")
    TITLE_FIELD: str = _field_name("title")
    TAGS_FIELD: str | None = _field_name()
    DESCRIPTION_FIELD: str | None = _field_name()
    DURATION_FIELD: str | None = _field_name()
    DOWNLOADS_FIELD: str | None = _field_name()
    FIELDS: Mapping[str, Mapping[str, Any]] = _option(
        {},
        'a dict such as {"licence": {"choice": "licence__name"}}, with names in lower case, '
        f"in which each field has one of the keys {', '.join(FIELD_KINDS)}, "
        'and only a choice or a group has a "key"',
        _is_fields,
    )
    VISIBLE: Mapping[str, Any] | Q | str | None = _option(
        None,
        'a filter such as {"is_public": True}, a Q object, or "all"',
        lambda value: value in (None, "all") or (isinstance(value, Mapping | Q) and bool(value)),
    )
    BASE_TEMPLATE: str | None = _text(None, "a template's name")
    MAX_DURATION: float | None = _option(
        20, "a positive number of seconds, or None", lambda v: v is None or _is_positive(v)
    )
    MOMENT_THRESHOLD: float = _option(
        THRESHOLDS["default"],
        "a probability from 0.2 to 1",
        lambda v: _is_positive(v) and 0.2 <= v <= 1,
    )
    PAGE_SIZE: int = _option(
        15,
        f"a whole number from 1 to {MAX_PAGE_SIZE}",
        lambda value: type(value) is int and 1 <= value <= MAX_PAGE_SIZE,
    )
    SYNONYMS: Mapping[str, Sequence[str]] = _option(
        {},
        'lists of words such as {"impact": ["wallop"], "car": ["automobile"]}',
        _is_synonyms,
    )
    API_PERMISSIONS: Sequence[str] | None = _option(
        None, "a list of dotted paths", lambda value: value is None or _is_texts(value)
    )
    SEARCH_ENGINE: str | Sequence[str] | None = _option(
        None,
        "the URL of an OpenSearch node or a list of them, with any login in SEARCH_ENGINE_USER and "
        "SEARCH_ENGINE_PASSWORD",
        _is_urls,
    )
    SEARCH_ENGINE_USER: str | None = _text(None, "a user's name")
    SEARCH_ENGINE_PASSWORD: str | None = field(
        default=None, repr=False, metadata=_text(None, "text").metadata
    )
    VECTOR_BACKEND: str = _option(
        "exact", '"exact" or "pgvector"', lambda value: value in ("exact", "pgvector")
    )
    VECTOR_CACHE: str | os.PathLike[str] | None = _option(
        None, "a folder", lambda value: isinstance(value, str | os.PathLike | None)
    )
    EXAMPLE_MAX_MEGABYTES: float = _positive(25, "megabytes")
    EXAMPLE_MAX_SECONDS: float = _positive(60)
    EXAMPLES_PER_MINUTE: float = _positive(10, "files")
    EXCERPTS_PER_MINUTE: float = _positive(120, "excerpts")
    QUEUE: str | None = _text(None, "the name of a Celery queue")
    MAX_AUDIO_SECONDS: float = _positive(MAX_SECONDS)
    WORKER_TIMEOUT: float = _positive(30)
    RECONCILE_INTERVAL: float = _positive(3600)
    ENCODER: str | os.PathLike[str] | None = _option(
        DEFAULT_ENCODER,
        "a model's name on the hub, a folder, or None",
        lambda value: isinstance(value, str | os.PathLike | None) and value != "",
    )
    MODEL: str | os.PathLike[str] | None = _option(
        None,
        "the folder that `python -m classifier train` wrote",
        lambda value: isinstance(value, str | os.PathLike | None),
    )


_RULES = {option.name: option.metadata["rule"] for option in fields(Options)}


def problems() -> Iterator[tuple[str, str]]:
    """What is wrong with `SOUNDSEARCH`, each with how to mend it."""
    given = getattr(settings, "SOUNDSEARCH", {})
    if not isinstance(given, Mapping):
        yield "SOUNDSEARCH is not a dict.", 'Write it as SOUNDSEARCH = {"VISIBLE": ...}.'
        return
    for key, value in given.items():
        if key not in _RULES:
            close = get_close_matches(str(key).upper(), _RULES, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Use one of {', '.join(_RULES)}."
            yield f"SOUNDSEARCH has the unknown key {key!r}.", hint
        elif not _RULES[key][1](value):
            shown = "that" if "SEARCH_ENGINE" in key else repr(value)  # It may be a password.
            yield f"SOUNDSEARCH[{key!r}] cannot be {shown}.", f"Make it {_RULES[key][0]}."


_checked: tuple[dict[str, Any], Options] | None = None


def options() -> Options:
    """A search asks for these dozens of times, so they are checked only when they change."""
    global _checked
    given = getattr(settings, "SOUNDSEARCH", {})
    if _checked is None or _checked[0] != given:
        if problem := next(problems(), None):
            raise ImproperlyConfigured(" ".join(problem))
        _checked = dict(given), Options(**given)
    return _checked[1]


def sound_model_label() -> str:
    label = getattr(settings, "SOUNDSEARCH_SOUND_MODEL", None)
    if not isinstance(label, str) or label.count(".") != 1:
        # Not a system check: the app's models cannot even be defined without it.
        raise ImproperlyConfigured(
            'Set SOUNDSEARCH_SOUND_MODEL to your sound model, in the form "app_label.ModelName".'
        )
    return label
