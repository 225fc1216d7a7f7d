"""Retrieval by example: each clip is the query in turn, and clips of its label are relevant."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from classifier.encoder.space import load_embedding_space
from classifier.evaluation.findings import Finding, Table
from classifier.evaluation.study import Study
from classifier.features import require_same_features
from classifier.models.similarity import joined, load_space, refined
from classifier.papers import wan2001
from classifier.training.fitting import by_kind
from classifier.training.training_set import TrainingSet

TOP = 10
Ranker = Callable[[int], np.ndarray]


@dataclass(frozen=True)
class _Judge:
    clips: TrainingSet

    def top(self, query: int, order: np.ndarray) -> np.ndarray:
        return order[self.clips.groups[order] != self.clips.groups[query]][:TOP]

    def __call__(self, rank: Ranker) -> dict[str, float]:
        labels, groups = self.clips.labels, self.clips.groups
        precisions, recalls, seconds = [], [], 0.0
        for query in range(len(labels)):
            started = time.perf_counter()
            order = rank(query)
            seconds += time.perf_counter() - started
            relevant = (labels == labels[query]) & (groups != groups[query])
            found = relevant[self.top(query, order)].sum()
            precisions.append(found / TOP)
            recalls.append(found / max(relevant.sum(), 1))
        return {
            "precision at 10": float(np.mean(precisions)),
            "recall at 10": float(np.mean(recalls)),
            "ms a query": 1000 * seconds / len(labels),
        }


def retrieval(study: Study) -> Iterator[Finding]:
    default, paper = (study.examples(name, copies=0) for name in ("default", "wan2001"))
    judge = _Judge(default)
    vectors, points = load_space().embed(default.features), wan2001.normalised(paper.features)
    timbre = vectors
    if study.features.embed_phrases:
        space, encoded = load_embedding_space(), study.examples(copies=0)
        require_same_features(space.features, encoded.key)
        vectors = joined(timbre, space.project(encoded.features))
    rows = {
        "light": judge(lambda query: (-timbre @ timbre[query]).argsort()),
        "wan2001": judge(lambda query: wan2001.distances(points[query], points).argsort()),
        "default": judge(lambda query: (-vectors @ vectors[query]).argsort()),
        **_with_feedback(judge, vectors),
    }
    figures: dict[str, float] = {}
    if len(set(by_kind(default).labels)) > 1:
        rows["wan2001, within the kind"], figures = _papers_hierarchy(study, paper, points, judge)
        rows["default, within the kind"] = _within_predicted_kind(study, default, vectors, judge)
    method = f"{len(default)} clips, each the query in turn, with its own group left out."
    yield Finding("similarity", method, figures, [Table("Retrieval", dict(sorted(rows.items())))])


def _with_feedback(judge: _Judge, vectors: np.ndarray) -> dict[str, dict[str, float]]:
    """A simulated searcher marks each of the first ten by its label."""
    labels = judge.clips.labels

    def rank(query: int, *, feedback: bool, unseen: bool) -> np.ndarray:
        order = (-vectors @ vectors[query]).argsort()
        seen = judge.top(query, order)
        more, less = seen[labels[seen] == labels[query]], seen[labels[seen] != labels[query]]
        if feedback:
            order = (-vectors @ refined(vectors[query], vectors[more], vectors[less])).argsort()
        return order[~np.isin(order, seen if unseen else less)]

    return {
        "default, after feedback": judge(partial(rank, feedback=True, unseen=False)),
        "default, next ten": judge(partial(rank, feedback=False, unseen=True)),
        "default, next ten after feedback": judge(partial(rank, feedback=True, unseen=True)),
    }


def _papers_hierarchy(
    study: Study, clips: TrainingSet, points: np.ndarray, judge: _Judge
) -> tuple[dict[str, float], dict[str, float]]:
    """Each query's kind comes from a k-NN that was selected and fitted on the other folds."""
    kinds = by_kind(replace(clips, features=points, clips=np.arange(len(clips))))
    classifier_of: dict[int, wan2001.NearestKind] = {}
    for train, test in study.folding.splits(kinds):
        stage = wan2001.NearestKind.fit(train.features, train.labels, train.groups)
        classifier_of |= dict.fromkeys(test.clips.tolist(), stage)
    predicted = np.array([classifier_of[number](point) for number, point in enumerate(points)])
    shelves = {kind: np.flatnonzero(predicted == kind) for kind in set(predicted)}
    shelved = {kind: points[members] for kind, members in shelves.items()}

    def rank(query: int) -> np.ndarray:
        kind = classifier_of[query](points[query])
        return shelves[kind][wan2001.distances(points[query], shelved[kind]).argsort()]

    return judge(rank), {
        "knn_kind_accuracy": float(np.mean(predicted == kinds.labels)),
        "knn_features_kept": float(
            np.mean([len(stage.columns) for stage in classifier_of.values()])
        ),
    }


def _within_predicted_kind(
    study: Study, clips: TrainingSet, vectors: np.ndarray, judge: _Judge
) -> dict[str, float]:
    predicted = np.empty(len(clips), dtype=object)
    for train, test in study.folding.splits(by_kind(replace(clips, clips=np.arange(len(clips))))):
        stage = study.fit(train)
        predicted[test.clips] = np.array(stage.classes)[
            stage.probabilities(test.features).argmax(1)
        ]

    def rank(query: int) -> np.ndarray:
        order = (-vectors @ vectors[query]).argsort()
        return order[predicted[order] == predicted[query]]

    return judge(rank)
