import subprocess
import sys

import pytest

from tests import needs


def modules_after(code):
    program = f"{code}\nimport sys; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=needs.ROOT, text=True)
    return {name.partition(".")[0] for name in output.split()}


def test_the_classifier_imports_neither_django_nor_celery():
    loaded = modules_after(
        "import classifier, importlib, pkgutil\n"
        "for module in pkgutil.walk_packages(classifier.__path__, 'classifier.'):\n"
        "    importlib.import_module(module.name)"
    )
    assert "sklearn" in loaded
    assert not loaded & {"django", "celery", "soundsearch"}


@pytest.mark.parametrize("has_encoder", [False, True])
def test_a_web_process_loads_no_audio_library_and_onnx_runtime_only_for_descriptions(
    tmp_path, tiny_encoder, has_encoder
):
    loaded = modules_after(f"""
import django
django.setup()
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from tests.hosts.plain import library
settings.MEDIA_ROOT = {str(tmp_path)!r}
settings.DATABASES["default"]["NAME"] = ":memory:"
settings.SOUNDSEARCH["ENCODER"] = {str(tiny_encoder.folder) if has_encoder else None!r}
call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=False)
library.create("door", "", b"audio", 1)
for url in ("/find/?query=door", "/find/api/search/?query=door", "/find/api/schema/"):
    assert Client().get(url).status_code == 200
""")
    assert ("soundsearch" in loaded, "onnxruntime" in loaded) == (True, has_encoder)
    assert not loaded & {"librosa", "av", "sklearn", "scipy", "numba", "onnx", "huggingface_hub"}
