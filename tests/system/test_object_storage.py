"""django-storages and boto3, against a folder served on loopback."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from storages.backends.s3 import S3Storage

from soundsearch.sources import get_source
from tests.hosts.plain.models import Sound


class Bucket(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("ETag", '"1"')
        super().end_headers()


def test_a_large_object_is_spooled_to_disk_and_the_hosts_storage_is_unchanged(tmp_path):
    (tmp_path / "bucket").mkdir()
    (tmp_path / "bucket/long.wav").write_bytes(bytes(8_200_000))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Bucket, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        sound = Sound(file="long.wav")
        sound.file.storage = storage = S3Storage(
            bucket_name="bucket",
            endpoint_url=f"http://127.0.0.1:{server.server_port}",
            access_key="test",
            secret_key="test",
            region_name="us-east-1",
            proxies={},
        )
        with get_source().open_audio(sound) as file:
            assert len(file.read()) == 8_200_000
            assert (file.file._rolled, storage.max_memory_size) == (True, 0)
        server.shutdown()
