from urllib.parse import parse_qsl, urlsplit
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from demo.synthesis import wav
from tests.servers import wait_for
from tests.sounds import clip, scene
from tests.system.conftest import Demo


def upload(demo, page, title, audio):
    page.goto(f"{demo.url}/upload/")
    file = {"name": "take.wav", "mimeType": "audio/wav", "buffer": audio}
    page.get_by_label("File").set_input_files(file)
    page.get_by_label("Title").fill(title)
    page.get_by_role("button", name="Upload").click()
    wait_for(
        lambda: [r for r in demo.search(query=title, max_duration="any")["results"] if r["kind"]]
    )


def test_synthetic_sounds_go_through_the_real_classifier(demo):
    doors = demo.search(query="door + impact")["results"]
    assert len(doors) == 3
    assert all("synthetic" in door["tags"] and 0.5 < door["probability"] < 1 for door in doors)


def test_audio_is_served_in_ranges(demo):
    url = demo.search(query="door + impact")["results"][0]["audio_url"]
    with urlopen(Request(url, headers={"Range": "bytes=8-11"})) as response:
        assert (response.status, response.read()) == (206, b"WAVE")


def test_from_upload_to_playing_a_result_by_keyboard(demo, browser):
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    demo.log_in(page)
    upload(demo, page, "Chimney <b>night</b>", clip("gusts", 7))
    page.goto(demo.url)
    page.get_by_role("combobox", name="Search sounds").fill("chimney + wind")
    page.keyboard.press("Enter")
    expect(page.locator(".ss-result h3")).to_have_text("Chimney <b>night</b>")
    page.get_by_role("button", name="Play Chimney").focus()
    page.keyboard.press("Enter")
    page.wait_for_function("document.querySelector('audio').currentTime > 0.1")
    page.get_by_role("slider").click()
    assert 3 < page.evaluate("document.querySelector('audio').currentTime") < 5
    page.keyboard.press("Space")
    assert (page.evaluate("document.querySelector('audio').paused"), errors) == (True, [])


def test_the_page_works_on_a_phone_without_javascript(demo, browser):
    page = browser.new_page(java_script_enabled=False, viewport={"width": 340, "height": 700})
    page.goto(f"{demo.url}/soundsearch/?query=water")
    page.get_by_text("Filters").click()
    page.locator(".ss-chip", has_text="splash").click()
    expect(page.locator(".ss-result h3").first).to_contain_text("Stone into a pond")
    expect(page.locator("audio").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_folder_is_imported_by_its_manifest_and_never_by_its_labels(tmp_path):
    (tmp_path / "wind").mkdir()
    (tmp_path / "wind/a.wav").write_bytes(clip("door"))
    manifest = "path,label,title,tags\nwind/a.wav,wind,My_door.WAV,old oak;gate\ngone.wav,,,\n"
    (tmp_path / "manifest.csv").write_text(manifest)
    for _ in range(2):
        with Demo(tmp_path, tmp_path) as demo:
            [door] = demo.search()["results"]
            assert (door["title"], door["tags"]) == ("My_door.WAV", ["gate", "old oak"])
            assert (door["event"], demo.search(query="wind", literal=1)["count"]) == ("impact", 0)


def test_a_dropped_file_finds_its_like_and_feedback_goes_into_the_url(demo, browser):
    page = browser.new_page()
    page.goto(f"{demo.url}/soundsearch/")
    files = page.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "mine.wav"));
            return transfer;
        }""",
        list(clip("swing", 42)),
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": files})
    first = page.locator(".ss-results:not(.ss-example) .ss-result").first
    expect(first).to_contain_text("Swung stick", timeout=30_000)
    title = first.locator("h3").inner_text()
    first.get_by_role("link", name="Less like this").click()
    expect(first).not_to_contain_text(title)
    assert "less=" in page.url
    assert browser.new_page().goto(page.url).status == 404


def played_stretch(page):
    """The times of the excerpt that has been played to its end."""
    is_done = "a => a.paused && a.played.length && a.currentTime > a.duration - 0.3"
    ended = f"[...document.querySelectorAll('audio')].find({is_done})?.currentSrc"
    query = dict(parse_qsl(urlsplit(page.wait_for_function(ended).json_value()).query))
    return [float(query["start"]), float(query["end"])]


def test_a_moment_plays_just_its_stretch_and_the_timeline_follows_the_threshold(demo, browser):
    page = browser.new_page()
    demo.log_in(page)
    upload(demo, page, "Hallway", wav(scene(25, (6, "door"), (15, "splash"))))
    page.goto(f"{demo.url}/soundsearch/?query=hallway&event=impact")
    page.get_by_role("button", name="Play Hallway").click()
    assert played_stretch(page) == pytest.approx([6, 6.7], abs=0.7)
    with page.expect_navigation():  # Until its script has loaded, a moment is a plain link.
        page.get_by_role("link", name="from Hallway").click()
    page.locator(".ss-regions .ss-event-splash rect").click()
    assert played_stretch(page) == pytest.approx([15, 16.3], abs=1.2)
    expect(page.locator(".ss-all li:visible")).to_have_count(2)
    page.get_by_label("Threshold").fill("1")
    expect(page.locator(".ss-all li:visible, .ss-regions a:visible")).to_have_count(0)


def test_the_review_queue_by_keyboard(demo, browser):
    page = browser.new_page()
    demo.log_in(page)
    page.goto(f"{demo.url}/admin/soundsearch/entry/review/")
    title = page.locator(".ss-result h3")

    def press(key):
        with page.expect_navigation():
            page.keyboard.press(key)
        return title.inner_text()

    first = title.inner_text()
    page.evaluate("document.querySelector('audio').pause()")
    page.keyboard.press("Space")
    page.wait_for_function("!document.querySelector('audio').paused")
    expect(page.get_by_text("Someone talks.")).to_be_visible()
    assert press("x") != first
    [speech] = demo.search(kind="speech")["results"]
    assert (speech["title"], speech["probability"]) == (first, 1)
    assert press("u") == first
    assert demo.search(kind="speech")["count"] == 0
    second = press("n")
    assert second != first
    assert press("Enter") not in (first, second)
    expect(page.get_by_text("1 reviewed")).to_be_visible()
