"""Search by description through the API, on `esc50` under its real titles."""

import sys
from collections import Counter
from typing import Any

import numpy as np

from benchmarks import SOUNDS, report, thinned
from benchmarks.phrases import ABSENT, EVERYDAY
from benchmarks.site import add_clips, temporary_site
from benchmarks.timing import ask
from classifier.training.dataset import Clip, read_dataset


def listed(query: str, **parameters: Any) -> list[int]:
    """The number of each result's clip, on all pages."""
    found, page = [], 1
    while page:
        answer = ask({"query": query, "page": page, "page_size": 150, **parameters})
        found += [result["id"] - 1 for result in answer["results"]]
        page = answer["next"] and page + 1
    return found


def average_precision(is_right: list[bool], possible: int) -> float:
    return float((np.cumsum(is_right) / np.arange(1, len(is_right) + 1)) @ is_right / possible)


def measures(clips: list[Clip], **parameters: Any) -> dict[str, float]:
    sizes = Counter(clip.label for clip in clips)

    def judged(query: str, label: str) -> list[bool]:
        return [clips[number].label == label for number in listed(query, **parameters)]

    by_name = {label: judged(label.replace("_", " "), label) for label in sizes}
    # A class with fewer than ten clips cannot fill ten places.
    by_phrase = [sum(judged(EVERYDAY[n], n)[:10]) / min(10, sizes[n]) for n in sizes]
    titles = [clip.details["title"] for clip in clips]
    firsts = (ask({"query": title, "page_size": 1, **parameters})["results"] for title in titles)
    return {
        "names, mean average precision": np.mean(
            [average_precision(r, sizes[n]) for n, r in by_name.items()]
        ),
        "names, share right": np.mean([each for r in by_name.values() for each in r]),
        "phrases, precision at 10": np.mean(by_phrase),
        "absent, results": np.mean([len(listed(query, **parameters)) for query in ABSENT]),
        "exact title first": np.mean(
            [
                bool(r) and r[0]["title"].lower() == t.lower()
                for t, r in zip(titles, firsts, strict=True)
            ]
        ),
    }


def search(folds: str = "23") -> None:
    """The weights were tuned on fold 1."""
    clips = thinned([clip for clip in read_dataset(SOUNDS / "esc50") if clip.fold in folds], 20)
    add_clips(clips)
    columns = {"text alone": measures(clips, literal=1), "text and sound": measures(clips)}
    rows = {
        name: {k: column[name] for k, column in columns.items()} for name in columns["text alone"]
    }
    report(f"{len(clips)} clips of folds {', '.join(folds)}", rows, measure="text and sound")
    report("A text engine's hits for any word of a class's name", reranked(clips))


def reranked(clips: list[Clip]) -> dict[str, dict[str, float]]:
    from soundsearch import rerank

    precisions = []
    for label in {clip.label for clip in clips}:
        hits = [number + 1 for number in listed(label.replace("_", " OR "), literal=1)]
        orders = (hits, rerank(hits, label.replace("_", " ")))
        judged = [[clips[key - 1].label == label for key in order] for order in orders]
        if possible := sum(judged[0]):
            precisions.append([average_precision(each, possible) for each in judged])
    given, ours = np.mean(precisions, axis=0)
    return {"mean average precision": {"as given": given, "reranked": ours}}


if __name__ == "__main__":
    with temporary_site():
        search(*sys.argv[1:])
