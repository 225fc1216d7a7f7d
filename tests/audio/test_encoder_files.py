"""The encoder's files: how they are fetched, and what happens when they are not as written."""

import hashlib
import json
import os
import shutil
import stat
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from classifier.encoder.fetching import fetch
from classifier.encoder.folders import find_encoder
from classifier.encoder.text import embed_texts
from classifier.errors import EncoderError
from tests import needs
from tests.audio.test_encoder import command, embedding
from tests.encoders import damage
from tests.servers import free_port
from tests.sounds import clip

SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


def python(code, **environment):
    inherited = {name: value for name, value in os.environ.items() if name not in SWITCHES}
    return subprocess.check_output(
        [sys.executable, "-c", code], cwd=needs.ROOT, env=inherited | environment, text=True
    )


def test_running_the_encoder_leaves_no_device_id_or_event_store(tiny_encoder, tmp_path):
    code = f"""
import os, sys
from classifier.encoder import folders, text
# A failure of this test must not be what starts the telemetry.
assert "onnxruntime" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
text.embed_texts(folders.find_encoder({str(tiny_encoder.folder)!r}), ["dog"])
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY)
"""
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "TMPDIR"], str(tmp_path))
    assert (python(code, **homes), list(tmp_path.iterdir())) == ("True\n", [])


def test_the_operators_own_choice_of_telemetry_stands():
    code = f"import os, classifier.encoder; print(*map(os.environ.get, {SWITCHES}))"
    assert python(code, **dict.fromkeys(SWITCHES, "0")) == "0 0\n"


@pytest.mark.parametrize(
    "file", ["audio-2.weights", "text.weights", "tokens.npy", "tokenizer.json", "encoder.json"]
)
def test_a_damaged_file_is_not_used_and_is_mended(checkpoint, empty_cache, file):
    def answers(encoder):
        return embed_texts(encoder, ["dog"]).tolist(), embedding(encoder, clip("door")).tolist()

    before = answers(encoder := fetch(checkpoint))
    damage(encoder.folder / file)
    assert find_encoder(checkpoint) is None
    assert answers(fetch(checkpoint)) == before


def test_a_damaged_copy_is_refused_by_the_files_name(tiny_encoder, tmp_path):
    damage(fetch(tiny_encoder.folder, tmp_path / "copy").folder / "text.weights")
    with pytest.raises(EncoderError, match=r"text\.weights is damaged.*fetch -o"):
        fetch(tmp_path / "copy")


def test_a_folder_without_checksums_opens_unless_it_has_been_zeroed(clap, tmp_path):
    folder = shutil.copytree(clap.folder, tmp_path / "format-2")
    facts = json.loads((folder / "encoder.json").read_text())
    facts.pop("checksums", None)
    (folder / "encoder.json").write_text(json.dumps(facts))
    assert find_encoder(folder).key == clap.key
    damage(folder / "audio-2.weights", 4_000_000)
    assert find_encoder(folder) is None


def test_whoever_may_read_one_of_the_files_may_read_them_all(tiny_encoder):
    assert len({stat.S_IMODE(file.stat().st_mode) for file in tiny_encoder.folder.iterdir()}) == 1


def test_a_hub_name_is_found_from_a_working_directory_that_cannot_be_entered(tmp_path, empty_cache):
    code = f"""
import os
from classifier.encoder import folders
os.chdir({str(tmp_path)!r})
os.chmod(".", 0)
if os.geteuid() == 0:
    os.seteuid(65534)
print(folders.find_encoder(folders.DEFAULT_ENCODER))
"""
    try:
        assert python(code, ORT_DISABLE_TELEMETRY="1") == "None\n"
    finally:
        tmp_path.chmod(0o700)


@pytest.mark.parametrize("given", [{}, {"enable_fusion": False}])
def test_a_checkpoint_without_fusion_is_refused(checkpoint, tmp_path, given):
    file = shutil.copytree(checkpoint, tmp_path / "unfused") / "config.json"
    config = json.loads(file.read_text())
    del config["audio_config"]["enable_fusion"]
    config["audio_config"] |= given
    file.write_text(json.dumps(config))
    with pytest.raises(EncoderError, match="without fusion"):
        fetch(file.parent, tmp_path / "out")


@pytest.fixture
def hub(checkpoint, empty_cache, monkeypatch):
    """A model hub on loopback, which has the model `test/tiny` and refuses any other."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.rpartition("/")[2]
            is_there = self.path.startswith("/test/tiny/")
            self.data = (checkpoint / name).read_bytes() if is_there else b""
            self.send_response(200 if is_there else 403)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", f'"{hashlib.sha1(self.data).hexdigest()}"')
            self.send_header("Content-Length", str(len(self.data)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(self.data)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        yield
        server.shutdown()


def test_a_download_leaves_no_checkpoint_behind(hub, tmp_path):
    output, errors = command("fetch", "--encoder", "test/tiny").communicate()
    assert output, errors
    assert find_encoder(json.loads(output)["folder"])
    assert list(tmp_path.rglob("*safetensors*")) == []


def test_a_failed_download_names_its_cause(hub, monkeypatch):
    def errors():
        return command("fetch", "--encoder", "test/closed").communicate()[1].splitlines()[-1]

    assert "HTTP status 403" in errors()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "offline" in errors().lower()
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    assert "Connection refused" in errors()
