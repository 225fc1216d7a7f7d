import os

import pytest
from django.contrib.auth.models import User
from django.test import Client

import soundsearch
from demo.synthesis import wav
from soundsearch import labelling, relabel, search, similar, sound_relabelled, timeline
from soundsearch.indexing.reconciling import reconcile
from soundsearch.labelling import bulk, review
from soundsearch.models import Correction, Entry
from soundsearch.sources import SoundSource
from tests.library import titles
from tests.sounds import clip, scene


def history(sound):
    changes = Correction.objects.filter(entry__sound=sound).order_by("pk")
    return [(c.action, c.previous, c.label, c.author, c.active) for c in changes]


def events(sound):
    return [(moment.start, moment.event) for moment in timeline(sound).moments]


def test_a_correction_shows_in_search_at_once_and_wins_ties(library):
    sound = library.add("Corrected door", "wind")
    library.add("Certain door", "impact", 1.0)
    heard = []

    def receiver(sound, label, previous, **kwargs):
        heard.append((sound, label, previous))

    soundsearch.sound_relabelled.connect(receiver)
    relabel(sound, "impact")
    page = search("door + impact")
    assert (titles(page), page[0].probability) == (["Corrected door", "Certain door"], 1)
    assert (search("door + wind").count, heard) == (0, [(sound, "impact", "wind")])
    with pytest.raises(ValueError, match="not a label"):
        relabel(sound, "solid")


def test_a_correction_survives_reanalysis_edits_and_its_author(library):
    sound, user = library.upload(audio="door"), User.objects.create_user("ana")
    relabel(sound, "speech", user=user)
    library.work()
    user.delete()
    library.retitle(sound, "Renamed")
    library.replace_audio(sound, clip("door"))
    soundsearch.enqueue(sound, force=True)
    library.work()
    assert (search("renamed")[0].kind, history(sound)) == (
        "speech",
        [("relabel", "", "speech", "ana", True)],
    )


def test_replaced_audio_sends_its_correction_back_for_review(library):
    library.add("Very unsure", probability=0.1)
    sound = library.upload(audio="door")
    library.work()
    relabel(sound, "drip")
    library.replace_audio(sound, clip("gusts"))
    library.work()
    assert library.entry(sound).label == "wind"
    assert history(sound) == [
        ("relabel", "impact", "drip", "", False),
        ("replaced", "drip", "", "", False),
    ]
    assert review.sound_queue(Entry.objects.all())[0] == library.entry(sound)


def test_a_correction_of_the_new_audio_stays_although_the_worker_comes_later(library):
    sound = library.upload(audio="door")
    library.work()
    library.replace_audio(sound, clip("gusts"))
    relabel(sound, "ripple")
    library.work()
    assert library.entry(sound).label == "ripple"


def test_changes_are_undone_one_by_one(library):
    sound = library.add("Door", "wind", 0.7)
    first, second = relabel(sound, "impact"), relabel(sound, "drip")
    with pytest.raises(labelling.Conflict):
        labelling.undo(first)
    labelling.undo(second)
    assert (search()[0].event, search()[0].probability) == ("impact", 1)
    labelling.undo(first)
    assert (search()[0].event, search()[0].probability) == ("wind", 0.7)
    assert [change[:3] for change in history(sound)[2:]] == [
        ("undo", "drip", "impact"),
        ("undo", "impact", "wind"),
    ]


def test_the_queue_puts_the_uncertain_and_the_contradicted_first(library):
    library.add("sure", "impact", 0.95)
    library.add("unsure", "impact", 0.3)
    contradicted = library.add("sure", "impact", 0.6)
    library.add("fairly sure", "impact", 0.7, tags=["slam"])
    relabel(library.add("reviewed", "impact", 0.1), "impact")
    library.set_tags(contradicted, ["splashing"])
    queue = review.sound_queue(Entry.objects.all())
    assert [entry.probability for entry in queue] == [0.6, 0.3, 0.7, 0.95]
    assert [review.take_next(queue, who, []).probability for who in "aba"] == [0.6, 0.3, 0.6]


def test_a_moments_correction_is_kept_by_time_through_a_new_segmentation(library):
    sound = library.add("Yard", duration=99)
    library.add_moments(
        sound, (5, 6, "impact", 0.9), (20, 22, "drip", 0.8), (40, 41, "whoosh", 0.7)
    )
    relabel(sound, "explosion", start=5, end=6)
    rejection = relabel(sound, "rejected", start=20, end=22)
    assert events(sound) == [(5, "explosion"), (40, "whoosh")]
    library.add_moments(
        sound, (5.1, 6.2, "impact", 0.9), (19, 25, "drip", 0.8), (60, 61, "wind", 0.7)
    )
    assert events(sound) == [(5, "explosion"), (60, "wind")]
    assert (search("yard + explosion")[0].probability, similar(f"{sound.pk}@60")[0].start) == (1, 5)
    library.add_moments(sound, (19, 25, "drip", 0.8))
    labelling.undo(rejection)
    assert events(sound) == [(5, "explosion"), (19, "drip")]


def test_replaced_audio_withdraws_the_corrections_of_its_moments(library):
    sound = library.upload(audio=wav(scene(21, (3, "door"))))
    library.work()
    [moment] = timeline(sound).moments
    relabel(sound, "drip", start=moment.start, end=moment.end)
    soundsearch.enqueue(sound, force=True)
    library.work()
    assert events(sound) == [(moment.start, "drip")]
    library.replace_audio(sound, wav(scene(22, (3, "door"))))
    library.work()
    assert [event for _, event in events(sound)] == ["impact"]


def test_the_api_relabels_and_undoes_and_never_overwrites_unknowingly(
    library, moderator, admin_client
):
    url = f"/find/api/sounds/{library.add('Door', 'wind').pk}/label/"
    saved = moderator.post(url, {"label": "impact"}).json()
    late = admin_client.post(url, {"label": "drip"})
    assert (
        late.status_code,
        "set to “impact” by mod" in late.json()["detail"],
    ) == (409, True)
    revision = admin_client.post(url, {"label": "drip", "revision": saved["revision"]}).json()[
        "revision"
    ]
    assert moderator.delete(f"{url}?revision={saved['revision']}").status_code == 409
    assert moderator.delete(f"{url}?revision={revision}").json()["label"] == "impact"
    assert moderator.post(url, {"label": "bang"}).status_code == 400
    assert [change["author"] for change in moderator.get(url).json()["history"]] == [
        "mod",
        "admin",
        "mod",
    ]


def test_relabelling_needs_its_permission_or_the_hosts_own_check(library, moderator, monkeypatch):
    sound, hidden = library.add("Door"), library.add("Secret")
    library.hide(hidden)
    staff = Client()
    staff.force_login(User.objects.create_user("staff", is_staff=True))

    def status(client, target=sound):
        return client.post(f"/find/api/sounds/{target.pk}/label/", {"label": "drip"}).status_code

    assert [status(Client()), status(staff), status(moderator, hidden)] == [403, 403, 404]
    monkeypatch.setattr(SoundSource, "can_moderate", lambda self, r: r.user.username == "staff")
    assert [status(moderator), status(staff)] == [403, 200]


def test_before_its_first_analysis_a_moved_file_keeps_its_correction_and_a_new_one_does_not(
    library, settings
):
    moved, replaced = library.upload(audio="door"), library.upload(audio="door")
    for sound in (moved, replaced):
        relabel(sound, "drip")
    library.replace_audio(replaced, clip("gusts"))
    for file in settings.MEDIA_ROOT.iterdir():
        os.utime(file, (0, 0))
    reconcile()
    library.work()
    assert (library.entry(moved).label, library.entry(replaced).label) == ("drip", "wind")


def test_a_short_correction_leaves_the_long_moment_around_it(library):
    sound = library.add("Yard", duration=99)
    library.add_moments(sound, (5, 15, "drip", 0.9), (25, 35, "drip", 0.9))
    relabel(sound, "ripple", start=5, end=15)
    for start in (8, 28):
        relabel(sound, "splash", start=start, end=start + 0.5)
    assert events(sound) == [(5, "ripple"), (8, "splash"), (25, "drip"), (28, "splash")]


def test_a_bulk_correction_stores_and_announces_what_single_ones_do(library, admin_user):
    sounds = [library.upload(title, "door") for title in ("one", "two", "by one", "by two")]
    library.work()
    for sound in sounds[1::2]:
        relabel(sound, "wind")
    entries, heard = list(map(library.entry, sounds)), []
    ids = [entry.pk for entry in entries[:2]]
    decisions = {e.pk: bulk.Decision("drip", e.revision) for e in entries[:2]}

    def receiver(sound, label, previous, user, **kwargs):
        heard.append((label, previous, user))

    sound_relabelled.connect(receiver)
    assert bulk.correct_plain(decisions, bulk.unchanged_audio(ids), admin_user) == set(ids)
    for sound in sounds[2:]:
        relabel(sound, "drip", admin_user)
    sound_relabelled.disconnect(receiver)
    columns = ("action", "previous", "label", "active", "author", "audio_digest", "fingerprint")
    stored = [list(e.correction_set.order_by("pk").values_list(*columns)) for e in entries]
    assert (stored[:2], heard[:2], len(heard)) == (stored[2:], heard[2:], 4)
    assert search(event="drip").count == 4
    assert bulk.correct_plain(decisions, bulk.unchanged_audio(ids), admin_user) == set()
    labelling.undo(entries[1].correction_set.latest("pk"))
    assert library.entry(sounds[1]).label == "wind"
    library.overwrite(sounds[0], clip("gusts"))
    assert bulk.unchanged_audio(ids).keys() == {ids[1]}
