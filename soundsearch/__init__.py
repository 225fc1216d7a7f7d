"""Search a sound-sharing site by what its sounds are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from soundsearch.indexing.entry_points import enqueue, relabel
    from soundsearch.retrieval import (
        Results,
        export,
        query_vector,
        rerank,
        search,
        similar,
        suggest,
        suggest_tags,
        timeline,
    )
    from soundsearch.signals import sound_classified, sound_relabelled

__all__ = [
    "Results",
    "enqueue",
    "export",
    "query_vector",
    "relabel",
    "rerank",
    "search",
    "similar",
    "sound_classified",
    "sound_relabelled",
    "suggest",
    "suggest_tags",
    "timeline",
]

_HOMES = {
    **dict.fromkeys(__all__, "retrieval"),
    **dict.fromkeys(["enqueue", "relabel"], "indexing.entry_points"),
    **dict.fromkeys(["sound_classified", "sound_relabelled"], "signals"),
}


def __getattr__(name: str) -> Any:
    # Django imports this package before models may be imported.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
