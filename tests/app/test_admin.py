import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test import Client

from soundsearch import relabel, search, timeline
from soundsearch.models import Correction, Entry, Moment
from tests.app.conftest import hidden_fields, soup
from tests.app.test_pages import HOSTILE
from tests.library import titles
from tests.sounds import clip

ADMIN = "/admin/soundsearch/"
LIST, QUEUE = f"{ADMIN}entry/", f"{ADMIN}entry/review/"
PAGES = ["entry/", "moment/", "correction/", "trainedmodel/"]
PAGES += [f"entry/{name}/" for name in ("review", "status", "import", "export")]


def listed(page):
    return [cell.a.text for cell in page.select(".field-name")]


def act(client, url, page, action, **fields):
    selected = [box["value"] for box in page.select(".action-select")]
    data = {**hidden_fields(page), "action": action, "_selected_action": selected, "index": 0}
    return soup(client.post(url, data | fields, follow=True))


@pytest.fixture
def yard(library):
    sound = library.add(HOSTILE, duration=60, tags=[HOSTILE])
    library.add_moments(sound, (5, 6, "impact", 0.9), (20, 22, "drip", 0.5))
    return sound


def test_every_page_needs_the_permission_and_keeps_text_as_text(yard, moderator):
    relabel(yard, "wind", start=30, end=35)
    staff = Client()
    staff.force_login(User.objects.create_user("staff", is_staff=True))
    for page in [*PAGES, f"moment/{Moment.objects.first().pk}/change/"]:
        assert staff.get(ADMIN + page).status_code == staff.post(ADMIN + page).status_code == 403
        if "export" not in page:
            assert not soup(moderator.get(ADMIN + page)).select("img[onerror]")


def test_a_moderator_sees_hidden_sounds_only_if_the_hosts_admin_shows_them(library, moderator):
    secret = library.upload("Secret", b"")
    library.work()
    relabel(secret, "wind")
    library.hide(secret)
    assert not any(b"Secret" in moderator.get(ADMIN + page).content for page in PAGES)
    codename = f"view_{library.model._meta.model_name}"
    moderator.user.user_permissions.add(Permission.objects.get(codename=codename))
    assert listed(soup(moderator.get(LIST))) == ["Secret"]


def test_the_status_counts_only_what_the_moderator_sees(library, moderator):
    for title, label in (("Gale", "wind"), ("Breeze", "wind"), ("Tap", "drip")):
        library.add_moments(library.add(title, label))
    library.add_moments(secret := library.add("Secret", "pour"))
    library.hide(secret)
    status = moderator.get(f"{LIST}status/").context["status"]
    assert (status.done, status.without_embedding) == (3, 3)
    assert status.labels == {"wind": 2, "drip": 1}


def test_the_hosts_form_shows_the_label_and_links_it_only_for_moderators(
    library, moderator, monkeypatch
):
    sound, meta = library.add("Door", "impact", 0.8), library.model._meta
    for option in ("fields", "readonly_fields"):
        monkeypatch.setattr(admin.site._registry[library.model], option, [meta.pk.name])
    permissions = moderator.user.user_permissions
    permissions.add(Permission.objects.get(codename=f"view_{meta.model_name}"))
    url = f"/admin/{meta.app_label}/{meta.model_name}/{sound.pk}/change/"
    assert soup(moderator.get(url)).select_one(".field-sound_label a").text == "impact 80%"
    permissions.remove(Permission.objects.get(codename="relabel"))
    field = soup(moderator.get(url)).select_one(".field-sound_label")
    assert ("impact 80%" in field.text, field.a) == (True, None)


def test_the_list_filters_and_searches(library, moderator):
    library.add("Unsure door", "impact", 0.3)
    library.add("Song", "music", 0.9)
    relabel(library.add("Reviewed gate", "wind"), "impact")
    library.upload("Waiting")
    expected = {
        "kind=music": ["Song"],
        "event=impact": ["Reviewed gate", "Unsure door"],
        "confidence=low": ["Unsure door"],
        "state__exact=pending": ["Waiting"],
        "corrected=yes": ["Reviewed gate"],
        "q=DOORS": ["Unsure door"],
    }
    assert {query: listed(soup(moderator.get(f"{LIST}?{query}"))) for query in expected} == expected


def test_a_sorted_list_pages_in_order_and_omits_a_sound_deleted_without_a_signal(
    library, admin_client, monkeypatch
):
    monkeypatch.setattr(admin.site._registry[Entry], "list_per_page", 2)
    sounds = [library.add(f"{p}", "impact", p) for p in (0.5, 0.9, 0.3, 0.7, 0.4)]
    with connection.cursor() as cursor:
        meta = library.model._meta
        key = meta.pk.get_db_prep_value(sounds[4].pk, connection)
        cursor.execute(f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} = %s", [key])
    pages = [listed(soup(admin_client.get(LIST, {"o": "-3", "p": page}))) for page in (1, 2, 3)]
    assert pages == [["0.9", "0.7"], ["0.5"], ["0.3"]]


@pytest.mark.parametrize("page", ["entry/", "moment/", "correction/"])
def test_a_lists_queries_do_not_grow_with_it(library, moderator, count_queries, page):
    counts = []
    for _ in range(3):
        sound = library.add("Door", tags=["wood"], duration=30)
        library.add_moments(sound, (5, 6, "impact", 0.9))
        relabel(sound, "impact", moderator.user)
        counts.append(count_queries(lambda: moderator.get(ADMIN + page)))
    assert counts[0] == counts[2]


def test_bulk_relabelling_leaves_what_another_moderator_changed_meanwhile(library, moderator):
    library.add("Mine", "wind")
    theirs = library.add("Theirs", "wind")
    page = soup(moderator.get(LIST))
    relabel(theirs, "drip")
    answer = act(moderator, LIST, page, "relabel", label="impact").text
    assert ("Saved 1 label." in answer, "Left 1 as it was" in answer) == (True, True)
    assert (titles(search("impact")), titles(search("drip"))) == (["Mine"], ["Theirs"])


def test_bulk_confirm_undo_and_reanalyse(library, moderator):
    sound = library.upload(audio="door")
    library.work()
    act(moderator, LIST, soup(moderator.get(LIST)), "confirm")
    assert (Correction.objects.get().action, search()[0].probability) == ("confirm", 1)
    act(moderator, f"{ADMIN}correction/", soup(moderator.get(f"{ADMIN}correction/")), "undo")
    assert search()[0].probability < 1
    act(moderator, LIST, soup(moderator.get(LIST)), "reanalyse")
    assert library.entry(sound).state == "pending"
    library.work()
    assert library.entry(sound).state == "done"


def test_the_queue_refuses_a_correction_on_a_label_that_has_changed(library, moderator, admin_user):
    sound = library.add("Door", "wind")
    fields = hidden_fields(soup(moderator.get(QUEUE)))
    relabel(sound, "drip", admin_user)
    answer = soup(moderator.post(QUEUE, fields | {"label": "impact"}, follow=True))
    assert "set to “drip” by admin" in answer.text
    assert (library.entry(sound).label, "Nothing is waiting" in answer.text) == ("drip", True)


def test_moments_are_rejected_in_the_queue_and_relabelled_in_the_list(yard, moderator):
    fields = hidden_fields(soup(moderator.get(f"{QUEUE}?moments")))
    moderator.post(f"{QUEUE}?moments", fields | {"label": "rejected"})
    assert [moment.event for moment in timeline(yard).moments] == ["impact"]
    url = f"{ADMIN}moment/"
    act(moderator, url, soup(moderator.get(url)), "relabel", label="splash")
    assert [moment.event for moment in timeline(yard).moments] == ["splash", "splash"]


def test_staff_can_still_delete_sounds_and_users(library, moderator):
    kept, doomed = library.add("Kept"), library.add("Doomed", "wind", 0.8)
    meta = library.model._meta
    boss, user = Client(), User.objects.create_user("boss", is_staff=True)
    codenames = [f"delete_{meta.model_name}", f"view_{meta.model_name}", "delete_user"]
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    boss.force_login(user)
    sounds = f"/admin/{meta.app_label}/{meta.model_name}/"
    assert "wind 80%" in soup(boss.get(sounds)).text
    assert "wind 80%" in soup(boss.get(f"{sounds}{doomed.pk}/change/")).text
    for sound in (kept, doomed):
        relabel(sound, "impact", moderator.user)
    for url in (f"{sounds}{doomed.pk}/delete/", f"/admin/auth/user/{moderator.user.pk}/delete/"):
        assert boss.post(url, {"post": "yes"}).status_code == 302
    assert list(Correction.objects.values_list("user", "author")) == [(None, "mod")] * 2
    assert [change.entry.sound for change in Correction.objects.exclude(entry=None)] == [kept]


def test_the_status_page_gives_reasons_and_retries(library, moderator):
    sound = library.upload("Broken", b"")
    library.work()
    url = f"{LIST}status/"
    assert "The file is empty." in soup(moderator.get(url)).text
    # Retrying all passes over a file that would only fail again.
    assert "Queued 0" in soup(moderator.post(url, follow=True)).text
    assert "1 pending" in soup(moderator.post(url, {"sound": str(sound.pk)}, follow=True)).text


def test_a_correction_on_audio_that_was_replaced_meanwhile_is_refused(library, moderator):
    sound = library.upload(audio="door")
    library.work()
    queue, listing = soup(moderator.get(QUEUE)), soup(moderator.get(LIST))
    library.replace_audio(sound, clip("gusts"))
    moderator.post(QUEUE, hidden_fields(queue) | {"label": "impact"})
    assert "The audio has changed" in act(moderator, LIST, listing, "confirm").text
    assert not Correction.objects.exists()


def test_a_bulk_relabel_tells_of_a_row_that_has_left_the_filtered_list(library, moderator):
    first, _ = library.add("First", "wind"), library.add("Second", "wind")
    page = soup(moderator.get(url := f"{LIST}?label__exact=wind"))
    relabel(first, "drip")
    assert "First" in act(moderator, url, page, "relabel", label="pour").select_one(".warning").text
    assert (titles(search(event="drip")), titles(search(event="pour"))) == (["First"], ["Second"])


def test_a_double_click_on_a_bulk_action_reports_the_work_as_done(library, moderator):
    library.add("Door", "wind")
    page = soup(moderator.get(LIST))
    answers = [act(moderator, LIST, page, "relabel", label="pour") for _ in range(2)]
    assert (Correction.objects.count(), answers[1].select(".warning, .error")) == (1, [])


def test_the_page_of_a_moment_that_has_gone_leads_back_to_the_list(yard, moderator):
    url = f"{ADMIN}moment/{Moment.objects.first().pk}/change/"
    yard.delete()
    assert "changed or deleted" in soup(moderator.get(url, follow=True)).text
