"""How rightly the API ranks on the mixed library.

The arguments are `held-out` (the default), `tuning` or `both`, and a commit to measure beside it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import SOUNDS, report, size, thinned
from benchmarks.descriptions import average_precision
from benchmarks.mixed_library import Sound, add_library, configured, half_of, only_visible
from benchmarks.phrases import EVERYDAY
from benchmarks.releases import checkout
from benchmarks.site import temporary_site
from benchmarks.timing import ask
from benchmarks.words import ABSENT_SOUNDS, EXCLUSIONS, HALF_WORDS, NEGATIONS, TYPOS, WORDS

RECALL_DEPTH, SMALL_LIBRARY = 60, 50
_LEAST_USES, _LEAST_AUTHORS = size(5, 2), 2


class Trial:
    """Collects each query's figure under the name of its measure."""

    def __init__(self, sounds: dict[int, Sound], half: str) -> None:
        self.sounds, self.half = sounds, half
        self.figures: dict[str, list[float]] = defaultdict(list)
        self.worst: list[tuple[float, str, list[str]]] = []
        present = {sound.clip.label for sound in sounds.values()}
        self.labels = self.own(label for label in WORDS if label in present)

    def own(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.half in ("both", half_of(name))]

    def add(self, measure: str, *values: float) -> None:
        self.figures[measure] += values

    def precision(self, query: str, label: str) -> tuple[float, list[dict[str, Any]]]:
        """At 10, with the results. An empty place counts as a wrong one."""
        found = results(query, RECALL_DEPTH)
        right = sum(self.is_of(result, label) for result in found[:10]) / 10
        names = [r["title"][:30] + (f" at {r['start']}" if r["end"] else "") for r in found[:5]]
        self.worst.append((right, f"{query} ({label})", names))
        return right, found

    def is_of(self, result: dict[str, Any], *labels: str) -> bool:
        return not self.sounds[result["id"]].labels.isdisjoint(labels)

    def clips_of(self, label: str) -> set[int]:
        return {pk for pk, sound in self.sounds.items() if sound.clip.label == label}


def results(query: str, count: int, **parameters: Any) -> list[dict[str, Any]]:
    return ask({"query": query[:300], "page_size": count, **parameters})["results"]


def by_class(trial: Trial) -> None:
    for label in trial.labels:
        clips = trial.clips_of(label)
        for word in WORDS[label]:
            right, found = trial.precision(word, label)
            trial.add("one word: precision at 10", right)
            trial.add("one word: recall", len(clips & {r["id"] for r in found}) / len(clips))
            trial.add("one word: under five right in ten", right < 0.5)
            wrong = [r for r in found[:10] if r["end"] and not trial.is_of(r, label)]
            trial.add("one word: wrong moments in the top ten", len(wrong))
            trial.add("one word: share right", *(trial.is_of(r, label) for r in found))
        for name, queries in (("phrase", EVERYDAY), ("half word", HALF_WORDS), ("typo", TYPOS)):
            if label in queries:
                trial.add(f"{name}: precision at 10", trial.precision(queries[label], label)[0])


def exclusions(trial: Trial) -> None:
    for wanted, classes, unwanted, label in EXCLUSIONS:
        for pattern in NEGATIONS if label in trial.labels else ():
            found = results(pattern.format(wanted, unwanted), 10)
            is_clean = not any(trial.is_of(result, label) for result in found)
            trial.add("exclusion: none of it in the top ten", is_clean)
            right = sum(trial.is_of(result, *classes.split()) for result in found)
            trial.add("exclusion: precision at 10", right / 10)


def absent(trial: Trial) -> None:
    for query in trial.own(ABSENT_SOUNDS):
        count = ask({"query": query, "page_size": 1})["count"]
        trial.add("absent: gives nothing", not count)
        trial.add("absent: results", count)


def small_libraries(trial: Trial) -> None:
    """A few short sounds at random, and all the others hidden."""
    short = [pk for pk, sound in trial.sounds.items() if sound.folder in ("esc50", "uploads")]
    for seed in range(size(6, 1)):
        keys = np.random.default_rng(seed).choice(short, SMALL_LIBRARY, replace=False).tolist()
        with only_visible(keys):
            for label in trial.labels:
                found = results(WORDS[label][0], SMALL_LIBRARY)
                if right := {pk for pk in keys if label in trial.sounds[pk].labels}:
                    listed = {result["id"] for result in found}
                    trial.add("50 sounds: recall", len(right & listed) / len(right))
                    trial.add("50 sounds: share right", *(pk in right for pk in listed))
                else:
                    trial.add("50 sounds: an absent class gives nothing", not found)


def long_recordings(trial: Trial) -> None:
    longs = ask({"min_duration": 20, "moments": 0, "page_size": 150})["results"]
    for sound in (trial.sounds[result["id"]] for result in longs):
        if trial.own([sound.author]):
            found = results(sound.title, 10, max_duration="any")
            is_found = any(r["id"] == sound.pk and r["start"] is None for r in found)
            trial.add("long recording by its title: whole in the top ten", is_found)


def rare_words(trial: Trial) -> None:
    having = defaultdict(list)
    for sound in trial.sounds.values():
        for word in {*re.findall("[a-z]{4,}", sound.title.lower()), *sound.tags}:
            having[word].append(sound)
    once = [word for word, (first, *others) in having.items() if not others and word.isalpha()]
    for word in thinned(trial.own(sorted(once)), 40):
        found = [result["id"] for result in results(word, 10, max_duration="any")]
        trial.add("a word that one sound has: it is in the top ten", having[word][0].pk in found)
        trial.add("a word that one sound has: it comes first", [having[word][0].pk] == found[:1])


def by_hidden_tags(trial: Trial) -> None:
    """Only sounds that have tags can be judged, so the others are passed over."""
    having = defaultdict(set)
    for sound in trial.sounds.values():
        for tag in sound.tags:
            having[tag].add(sound.pk)
    with configured(TAGS_FIELD=None):
        for tag in thinned(trial.own(sorted(having)), 150):
            authors = {trial.sounds[pk].author for pk in having[tag]}
            if len(having[tag]) >= _LEAST_USES and len(authors) >= _LEAST_AUTHORS:
                keys = [pk for pk in _whole_sounds(tag) if trial.sounds[pk].tags]
                found = average_precision([pk in having[tag] for pk in keys], len(having[tag]))
                trial.add("tag, with tags hidden: mean average precision", found)


def by_hidden_titles(trial: Trial) -> None:
    tagged = [sound for sound in trial.sounds.values() if sound.tags]
    with configured(TITLE_FIELD="description"):
        for sound in thinned([sound for sound in tagged if trial.own([sound.author])], 15):
            same = {other.pk for other in tagged if other.title == sound.title}
            keys = [pk for pk in _whole_sounds(sound.title) if trial.sounds[pk].tags]
            found = average_precision([pk in same for pk in keys], len(same))
            trial.add("title, with titles hidden: mean average precision", found)


def misleading_titles(trial: Trial) -> None:
    """No sound has a title, but for one of another class that has the word, as `Hot dog` has."""
    from tests.hosts.freesound.models import Sound as Row

    random = np.random.default_rng(0)
    clips = [sound for sound in trial.sounds.values() if sound.folder == "esc50"]
    with configured(TITLE_FIELD="description", TAGS_FIELD=None):
        for label, word in [(name, each) for name in trial.labels for each in WORDS[name]]:
            row = Row.objects.get(pk=random.choice([s.pk for s in clips if label not in s.labels]))
            usual, row.description = row.description, f"Old {word} stand"
            try:
                row.save(update_fields=["description"])
                found = results(word, 10)
            finally:
                row.description = usual
                row.save(update_fields=["description"])
            right = sum(trial.is_of(result, label) for result in found)
            trial.add("one misleading title: precision at 10", right / 10)
            trial.add("one misleading title: it comes first", found[0]["id"] == row.pk)


def _whole_sounds(query: str) -> list[int]:
    return list(dict.fromkeys(r["id"] for r in results(query, 150, max_duration="any")))


def suggested_tags(trial: Trial) -> None:
    """Each upload's own tags are taken away in turn."""
    import soundsearch
    from tests.hosts.freesound import library
    from tests.hosts.freesound.models import Sound as Row

    uploads = [s for s in trial.sounds.values() if s.folder == "uploads" and trial.own([s.author])]
    for sound in thinned(uploads, 10):
        row = Row.objects.get(pk=sound.pk)
        library.set_tags(row, [])
        try:
            offered = soundsearch.suggest_tags(row)
        finally:
            library.set_tags(row, sound.clip.details["tags"].split(";"))
        trial.add(
            "suggested tags: share that the uploader used", *(t in sound.tags for t in offered)
        )
        trial.add("suggested tags: sounds that get some", bool(offered))


PARTS = (
    by_class,
    exclusions,
    absent,
    small_libraries,
    long_recordings,
    rare_words,
    by_hidden_tags,
    by_hidden_titles,
    misleading_titles,
    suggested_tags,
)


def measure(half: str) -> Trial:
    with temporary_site():
        trial = Trial(add_library(), half)
        for part in PARTS:
            part(trial)
    return trial


def means(trial: Trial) -> dict[str, float]:
    return {name: float(np.mean(values)) for name, values in trial.figures.items() if values}


def measure_commit(commit: str, half: str) -> dict[str, float]:
    """That commit's app, under today's benchmark. It analyses a library of its own."""
    code = (
        f"import json, benchmarks.relevance as r; print(json.dumps(r.means(r.measure({half!r}))))"
    )
    with checkout(commit) as folder:
        shutil.copytree(Path(__file__).parent, folder / "benchmarks", dirs_exist_ok=True)
        kept = os.environ.get("BENCHMARK_SITE")
        site = {"BENCHMARK_SITE": f"{kept}-{commit}"} if kept else {}
        for path in site.values():
            Path(path).mkdir(exist_ok=True)
        environment = {**os.environ, "SOUNDS": str(SOUNDS.resolve()), **site}
        output = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment)
    return json.loads(output)


def main(half: str = "held-out", commit: str = "") -> None:
    columns = {commit: measure_commit(commit, half)} if commit else {}
    columns["now"] = means(trial := measure(half))
    rows = {name: {k: c.get(name, np.nan) for k, c in columns.items()} for name in columns["now"]}
    report(f"{len(trial.sounds):,} sounds; the queries of {half}", rows, measure="now")
    print("The ten worst queries, with their precision at 10 and their first results:")
    for right, query, names in sorted(trial.worst)[:10]:
        print(f"{right:.1f}  {query}: {'; '.join(names) or 'nothing'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
