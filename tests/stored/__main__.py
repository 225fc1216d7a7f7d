"""`make` a folder of stored data, or `describe` what today's code reads from a copy of one."""

import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from classifier.cli import main as classifier
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.models.model import Model, load_model
from classifier.training.training_set import load_training_set
from demo.synthesis import wav
from tests.sounds import clip, scene


def make(folder, work):
    from django.contrib.auth.models import User

    from soundsearch import labelling, relabel, timeline
    from soundsearch.models import SiteClass
    from soundsearch.teaching import publishing
    from tests.library import Library

    for label, name in {"impact": "door", "wind": "gusts", "music": "tune"}.items():
        (work / "base" / label).mkdir(parents=True)
        for seed in range(4):
            (work / "base" / label / f"{seed}.wav").write_bytes(clip(name, seed))
    options = ["--copies", "1", "--encoder", str(settings.SOUNDSEARCH["ENCODER"])]
    classifier(["train", str(work / "base"), *options, "--output", str(folder)])
    library, user = Library(), User.objects.create_user("moderator")
    taught = [library.upload(f"Café tap {n}", clip("drips", n), tags=["water"]) for n in range(10)]
    yard = library.upload("Yard", wav(scene(21, (3, "door"), (9, "door"), (15, "splash"))))
    for title, audio in (("Unreviewed tap", clip("drips", 99)), ("Empty", b"")):
        library.upload(title, audio)
    library.work()
    for sound in taught:
        relabel(sound, "drip", user)
    labelling.undo(relabel(taught[0], "pour", user), user)
    for moment, label in zip(timeline(yard).moments, ("rejected", "explosion"), strict=False):
        relabel(yard, label, user, start=moment.start, end=moment.end)
    tap = SiteClass.objects.create(name="Tap", phrase="water dripping")
    answer = labelling.Target(library.entry(taught[1]).pk, site_class_id=tap.pk)
    labelling.correct(answer, "yes", user, None)
    publishing.publish(tap)
    call_command("soundsearch_train", "--force")
    library.upload("Still pending")
    connection.cursor().execute("VACUUM")
    (folder / "site.sqlite3.gz").write_bytes(gzip.compress((work / "site").read_bytes(), mtime=0))
    (folder / "expected.json").write_text(json.dumps(describe(folder), indent=1) + "\n")


def describe(folder):
    from soundsearch import search, similar, timeline
    from soundsearch.models import HALVES, Analysis, Correction, Job, TrainedModel, unpacked

    def shown(page):
        return [
            f"{r.title} {r.start} {r.label} {r.probability or 0:.2f} {r.state}"
            + "".join(f" {name}" for name in r.site_classes)
            for r in page
        ]

    [unreviewed], yard = search("unreviewed", literal=True), search("yard", literal=True)[0]
    analysis = Analysis.objects.get(entry__sound=unreviewed.id)
    models = [load_model(folder), Model.from_bytes(bytes(TrainedModel.objects.get().data))]
    stored = {
        analysis.feature_key: unpacked(analysis.features),
        analysis.encoder_key: unpacked(analysis.encoder_features, HALVES),
    }
    guesses = [m.predict(stored[m.features][None], m.features)[0] for m in models]
    examples = load_training_set(folder)
    return {
        "everything": sorted(shown(search(max_duration=99, page_size=99))),
        "cafe + drip": len(search("cafe + drip")),
        "similar": shown(similar(unreviewed.id, page_size=1)),
        "moments": [f"{m.start} {m.end} {m.event}" for m in timeline(yard.id).moments],
        "history": [
            f"{c.author} {c.action} {c} {c.active}" for c in Correction.objects.order_by("pk")
        ],
        "models": [f"{guess.label} {guess.probability:.2f}" for guess in guesses],
        "training set": [len(examples), round(float(examples.features.mean()), 3)],
        "pending": Job.objects.count(),
    }


if __name__ == "__main__":
    _, action, name = sys.argv
    with tempfile.TemporaryDirectory() as temporary:
        folder, work = Path(name), Path(temporary)
        if action == "describe":
            (work / "site").write_bytes(gzip.decompress((folder / "site.sqlite3.gz").read_bytes()))
        os.environ.update(
            DJANGO_SETTINGS_MODULE="tests.hosts.plain.settings",
            HOST_DATABASE_URL=f"sqlite:///{work / 'site'}",
            HOST_MEDIA_ROOT=temporary,
        )
        django.setup()
        settings.SOUNDSEARCH |= {"MODEL": folder, "VECTOR_CACHE": work}
        if folder.name != "format-1":
            settings.SOUNDSEARCH["ENCODER"] = DEFAULT_ENCODER
        call_command("migrate", run_syncdb=True, verbosity=0)
        if action == "make":
            make(folder, work)
        else:
            print(json.dumps(describe(folder)))
