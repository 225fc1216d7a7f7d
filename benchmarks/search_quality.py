"""Table 6 of Roma et al., through the app's own search, with out-of-fold predictions.

A result is relevant if the dataset gives its clip the class asked for. The argument is the
classifier: `default`, `light` or `paper`.
"""

import sys

from benchmarks import SOUNDS, report
from benchmarks.library import freesound_texts
from benchmarks.out_of_fold import base_set, fold_models
from benchmarks.site import temporary_site
from classifier.features import feature_set
from classifier.taxonomy import GAVER_EVENTS
from classifier.training.dataset import Clip, read_dataset
from classifier.training.extraction import extract_training_set
from classifier.training.training_set import TrainingSet, load_training_set

QUERIES = {
    "The twelve queries": "wind+wind metal+scraping thunder+explosion metal+impact wood+impact "
    "glass+impact water+pour water+splash water+drip door+impact paper+deformation train+rolling",
    "The paper's other queries": "glass+scraping gun+explosion bell+impact car+impact",
}


def label_entries(examples: TrainingSet, learner: str) -> None:
    from soundsearch.labelling import effective_label
    from soundsearch.models import Entry

    for model, test in fold_models(examples, learner):
        for number, guess in zip(test.clips, model.predict(test.features, test.key), strict=True):
            entry = Entry.objects.get(sound=number + 1)
            effective_label.prediction_row(entry.pk, guess, "benchmark").save()
            effective_label.update([entry.pk])


def top_ten(clips: list[Clip], query: str, ranking: str) -> tuple[int, int]:
    from soundsearch import search

    found = search(query, ranking=ranking, page_size=10)
    return sum(clips[result.id - 1].label == query.split("+")[1] for result in found), len(found)


def score(clips: list[Clip], method: str) -> None:
    from soundsearch import search

    for title, queries in QUERIES.items():
        rows: dict[str, dict[str, float]] = {}
        for query in queries.split():
            word, event = query.split("+")
            ids = [number for number, clip in enumerate(clips, 1) if clip.label == event]
            counts = (*top_ten(clips, query, "content"), *top_ten(clips, query, "text"))
            names = ("content relevant", "content shown", "text relevant", "text shown")
            possible = min(10, search(word, literal=True, ids=ids).count)
            rows[query] = {"possible": possible, **dict(zip(names, counts, strict=True))}
        rows["total"] = {name: sum(row[name] for row in rows.values()) for name in rows[query]}
        report(f"{title}, {method}", rows, measure="content relevant" if "twelve" in title else "")


def share_with_class_words() -> None:
    from classifier.search import words
    from soundsearch.text.vocabulary import class_words

    texts = [set(words.index_terms([row["title"], row["tags"]])) for row in freesound_texts()]
    for name, stems in {
        "an event's name": set(map(words.stem, GAVER_EVENTS)),
        "a name or synonym": {s for s, label in class_words().items() if label in GAVER_EVENTS},
    }.items():
        share = sum(bool(stems & text) for text in texts) / len(texts)
        print(f"Of {len(texts):,} Freesound texts, {share:.1%} have {name}.")


def main(method: str = "default") -> None:
    from soundsearch.indexing.reconciling import reconcile
    from tests.hosts.freesound.models import Sound

    clips = read_dataset(SOUNDS / "events")
    Sound.objects.bulk_create(
        Sound(
            pk=number,
            original_filename=clip.details["title"],
            duration=clip.details["seconds"],
            moderation_state="OK",
        )
        for number, clip in enumerate(clips, 1)
    )
    reconcile()
    if method == "paper":
        label_entries(extract_training_set(clips, feature_set("roma2010")), "svm")
    else:
        label_entries({"default": base_set, "light": load_training_set}[method](), "ridge")
    score(clips, method)
    share_with_class_words()


if __name__ == "__main__":
    with temporary_site(ENCODER=None):
        main(*sys.argv[1:])
