"""Teach each of `esc50`'s classes through the admin's own steps, and test on another fold."""

import sys

import numpy as np
from django.db import transaction
from django.http import HttpRequest
from sklearn.metrics import average_precision_score

from benchmarks import SOUNDS, report, size, thinned
from benchmarks.site import add_clips, moderators_request, temporary_site
from classifier.training.dataset import Clip, read_dataset

ANSWERS = size(10, 2)


def taught(label: str, clips: list[Clip], tested: str, request: HttpRequest) -> list[float]:
    """Average precision on the fold `tested`, of which nothing is asked, before and after."""
    from soundsearch import labelling
    from soundsearch.models import Entry, SiteClass
    from soundsearch.models.analysis import embeddings
    from soundsearch.teaching.previews import preview

    entries = Entry.objects.exclude(vector=None)
    clip_of = {pk: clips[sound - 1] for pk, sound in entries.values_list("pk", "sound")}
    held_out = sorted(pk for pk, clip in clip_of.items() if clip.fold == tested)
    stored = entries.filter(pk__in=held_out).order_by("pk").values_list("vector__embedding")
    unseen = embeddings(data for (data,) in stored)
    truth, name = [clip_of[pk].label == label for pk in held_out], label.replace("_", " ")
    site_class, found = SiteClass.objects.create(name=name, phrase=name), []
    for _ in range(ANSWERS + 1):
        now = preview(site_class, request, skipped=held_out)
        found.append(average_precision_score(truth, now.scorer.scores(unseen)))
        if now.question:
            answer = "yes" if clip_of[now.question.entry_id].label == label else "no"
            target = labelling.Target(now.question.entry_id, site_class_id=site_class.pk)
            labelling.correct(target, answer, request.user, None)
    return [found[0], found[-1]]


def main(folds: str = "23") -> None:
    clips = thinned([clip for clip in read_dataset(SOUNDS / "esc50") if clip.fold in folds], 20)
    add_clips(clips)
    request, scores = moderators_request(), []
    for tested in folds:
        with transaction.atomic():
            labels = sorted({clip.label for clip in clips if clip.fold == tested})
            scores += [taught(label, clips, tested, request) for label in labels]
            transaction.set_rollback(True)
    before, after = np.mean(scores, axis=0)
    row = {"the name alone": before, f"after {ANSWERS} answers": after}
    report(f"Folds {', '.join(folds)}", {"mean average precision": row})


if __name__ == "__main__":
    with temporary_site():
        main(*sys.argv[1:])
