from django.contrib.auth.models import User


def test_each_viewer_finds_what_is_shared_with_them_once(library, client):
    guests = [User.objects.create_user(name) for name in ("first", "second", "outsider")]
    private, public = library.add("Private door", "impact"), library.add("Public door", "impact")
    library.hide(private)
    for sound in (private, public):
        sound.shared_with.set(guests[:2])
    counts = [client.get("/find/api/search/?query=door").json()["count"]]
    for guest in guests:
        client.force_login(guest)
        counts.append(client.get("/find/api/search/?query=door").json()["count"])
    assert counts == [1, 2, 2, 1]
