"""Table 7 of Roma et al.: segment artificial soundscapes made of clips that no model saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Memory
from tqdm import tqdm

from classifier.errors import DatasetError
from classifier.evaluation.findings import Finding, Table
from classifier.evaluation.study import Study
from classifier.features.envelopes import RATE
from classifier.papers.methods import LEARNERS
from classifier.papers.segmentation import segmenter_for
from classifier.segmentation.moments import THRESHOLDS, Moment
from classifier.segmentation.segmenter import Segmenter
from classifier.segmentation.window_training import fit_window_classifier, window_training_set
from classifier.segmentation.windows import WindowClassifier
from classifier.taxonomy import GAVER_EVENTS
from classifier.training.augmentation import active_rms, coloured_noise
from classifier.training.dataset import Clip
from classifier.training.extraction import read_samples
from classifier.training.fitting import train_model

BACKGROUNDS = {"clean": None, "20 dB": 20, "10 dB": 10}
_CLIPS_A_SCAPE = 12


@dataclass(frozen=True)
class Soundscape:
    events: np.ndarray
    noise: np.ndarray
    truth: list[Moment]

    @classmethod
    def of(cls, clips: Sequence[Clip], random: np.random.Generator) -> "Soundscape":
        """Clips at one level, 0.5 to 3 s apart. Speech, music and `other` are there to mislead."""
        parts, truth, time = [], [], 0.0
        for clip in clips:
            samples, pause = read_samples(clip.path, RATE), round(random.uniform(0.5, 3) * RATE)
            parts.append(np.pad(samples / active_rms(samples, RATE), (pause, 0)))
            start, time = time + pause / RATE, time + len(parts[-1]) / RATE
            if clip.label in GAVER_EVENTS:
                truth.append(Moment(start, time, clip.label, 1))
        events = np.pad(np.concatenate(parts), (0, RATE))
        return cls(events, coloured_noise(len(events), RATE, random), truth)

    def heard(self, segmenter: Segmenter, decibels: float | None) -> list[Moment]:
        mix = self.events + (0 if decibels is None else self.noise * 10 ** (-decibels / 20))
        return segmenter.stream(lambda: [(mix / 100).astype(np.float32)])


def scores(cases: Sequence[tuple[list[Moment], list[Moment]]]) -> dict[str, float]:
    """Over pairs of true and found moments. Onsets count for the events that were found."""
    true_time = labelled_time = right_time = 0.0
    onset_errors = []
    for truth, found in cases:
        true_time += sum(moment.duration for moment in truth)
        labelled_time += sum(moment.duration for moment in found)
        for event in truth:
            same = (m for m in found if m.event == event.event)
            hits = [m for m in same if m.start < event.end and m.end > event.start]
            right_time += sum(min(m.end, event.end) - max(m.start, event.start) for m in hits)
            onset_errors += [abs(moment.start - event.start) for moment in hits[:1]]
    return {
        "overlap": right_time / true_time,
        "precision": right_time / labelled_time if labelled_time else 0.0,
        "F-measure": 2 * right_time / (true_time + labelled_time),
        "onsets found": len(onset_errors),
        "median onset error, ms": round(1000 * np.median(onset_errors or [0])),
    }


def soundscapes(clips: Sequence[Clip]) -> list[Soundscape]:
    random = np.random.default_rng(7)
    order = [clips[number] for number in random.permutation(len(clips))]
    starts = range(0, len(order), _CLIPS_A_SCAPE)
    return [Soundscape.of(order[start : start + _CLIPS_A_SCAPE], random) for start in starts]


def segmentation(study: Study) -> Iterator[Finding]:
    *_, (train, test) = study.folding.splits(study.examples())
    if not set(test.labels) & set(GAVER_EVENTS):
        raise DatasetError("Soundscapes need clips labelled with Gaver's events.")
    model = train_model(train, LEARNERS[study.learner])
    if study.encoder:
        classifier = WindowClassifier(study.encoder, model)
    else:
        cut = Memory(study.cache, verbose=0).cache(window_training_set)(
            study.clips, study.copies + 1
        )
        classifier = WindowClassifier(
            light=fit_window_classifier(cut[np.isin(cut.clips, train.clips)])
        )
    scapes = soundscapes([study.clips[number] for number in test.clips])
    tables = []
    for name, decibels in tqdm(BACKGROUNDS.items(), "Segmenting", disable=None, leave=False):
        rows = {}
        for scheme, threshold in THRESHOLDS.items():
            segmenter = segmenter_for(scheme, threshold, model, classifier)
            rows[f"{scheme} at {threshold}"] = scores(
                [(s.truth, s.heard(segmenter, decibels)) for s in scapes]
            )
        tables.append(Table(name, rows))
    method = (
        f"{len(scapes)} soundscapes of the last fold's {len(test)} clips, with "
        f"{sum(len(scape.truth) for scape in scapes)} events."
    )
    yield Finding("segmentation", method, tables=tables)
