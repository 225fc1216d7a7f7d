"""System checks that say how to mend a wrong set-up."""

import dataclasses
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.core.checks import CheckMessage, Error
from django.core.exceptions import FieldError, ValidationError
from django.db import connections, router
from django.db.models import CharField, DateField, FileField, TextField
from django.http import HttpRequest
from django.template import TemplateDoesNotExist
from django.template.loader import get_template
from django.template.loader_tags import BlockNode, ExtendsNode
from django.urls import NoReverseMatch, reverse
from django.utils.module_loading import import_string
from rest_framework.permissions import OperationHolderMixin

from classifier.encoder.folders import is_encoder_key
from classifier.errors import ModelError
from classifier.models.model import load_model
from classifier.taxonomy import LABELS
from soundsearch import conf
from soundsearch.models import database
from soundsearch.models.encoder import local_encoder
from soundsearch.retrieval.criteria import Criteria
from soundsearch.sources import GETTERS, SoundSource, fields, get_source
from soundsearch.views.layout import base_template


@checks.register("soundsearch")
def check_setup(**kwargs: Any) -> list[CheckMessage]:
    if problems := [Error(what, how, id="soundsearch.E001") for what, how in conf.problems()]:
        return list(problems)
    if problems := list(_check_imports()):
        return list(problems)
    source = get_source()
    return [
        *_check_fields(source),
        *_check_own_fields(source),
        *_check_visibility(source),
        *_check_database(source),
        *_check_model(),
        *_check_templates(),
        *_check_vector_cache(),
    ]


def _check_imports() -> Iterator[Error]:
    options, label = conf.options(), conf.sound_model_label()
    try:
        apps.get_model(label)
    except LookupError:
        yield Error(
            f"SOUNDSEARCH_SOUND_MODEL names {label!r}, which is not an installed model.",
            'Write it as "app_label.ModelName", and put that app in INSTALLED_APPS.',
            id="soundsearch.E002",
        )
    for path in (options.SOURCE, *(options.API_PERMISSIONS or ())):
        try:
            found = import_string(path)
        except ImportError as error:
            yield Error(f"SOUNDSEARCH names {path!r}.", f"{error}", id="soundsearch.E003")
            continue
        if path == options.SOURCE and SoundSource not in getattr(found, "__mro__", ()):
            yield Error(
                f"{path} is not a SoundSource.",
                "Subclass soundsearch.sources.SoundSource.",
                id="soundsearch.E003",
            )
        # A permission composed with & or | is no class, but can be composed further.
        elif path != options.SOURCE and not isinstance(found, OperationHolderMixin):
            yield Error(
                f"{path} is not a permission.",
                "Subclass rest_framework.permissions.BasePermission.",
                id="soundsearch.E003",
            )


def _check_fields(source: SoundSource) -> Iterator[CheckMessage]:
    meta = source.model._meta
    names = ", ".join(field.name for field in meta.get_fields())
    texts = [field.name for field in meta.fields if isinstance(field, CharField | TextField)]
    for getter in GETTERS:
        key = f"{getter.upper()}_FIELD"
        name = getattr(source.options, key)
        if not name or source.overrides(getter):
            continue
        if not hasattr(source.model, name):
            yield Error(
                f"{meta.label} has no {name!r} to read the {getter} from.",
                f"Set SOUNDSEARCH[{key!r}] to one of {names}; or override SoundSource.{getter}().",
                id="soundsearch.E004",
            )
        elif getter in ("duration", "downloads") and name in texts:
            yield Error(
                f"SOUNDSEARCH[{key!r}] names a field that holds text.",
                f"Name one that holds a number, or override SoundSource.{getter}().",
                id="soundsearch.E004",
            )
    files = [field.name for field in meta.get_fields() if isinstance(field, FileField)]
    if source.options.AUDIO_FIELD in files:
        return
    if not source.overrides("audio_path") and not (
        source.overrides("open_audio") and source.overrides("audio_version")
    ):
        choice = f"Set SOUNDSEARCH['AUDIO_FIELD'] to {' or '.join(map(repr, files))}. " * bool(
            files
        )
        yield Error(
            f"{meta.label} has no FileField called {source.options.AUDIO_FIELD!r}.",
            f"{choice}Without a FileField, override SoundSource.audio_path(), or both "
            "open_audio() and audio_version().",
            id="soundsearch.E005",
        )
    elif not source.overrides("audio_url"):
        yield checks.Warning(
            "Results will have no player, since the audio has no URL.",
            "Override SoundSource.audio_url().",
            id="soundsearch.W001",
        )


def _check_own_fields(source: SoundSource) -> Iterator[Error]:
    taken = {field.name for field in dataclasses.fields(Criteria)} - {"category"}
    taken |= {"q", "duration", "downloads", "length", "class", "request", "wait"}
    taken |= {"compare", "was", "format"}
    for name, field in fields.declared().items():
        problem = _path_problem(field.source, field.kind, source.model)
        if field.key is not None:
            problem = problem or _path_problem(field.key, field.kind, source.model)
        if name in taken or name.startswith(("min_", "max_")):
            problem = "has the name of one of search's own parameters"
        if problem:
            yield Error(
                f'SOUNDSEARCH["FIELDS"][{name!r}] {problem}.',
                'Declare a field as in "author": {"choice": "user__username"}.',
                id="soundsearch.E010",
            )


def _path_problem(source: fields.Source, kind: str, model: Any) -> str | None:
    path = fields.model_fields(source)
    names = [] if callable(source) else source.split("__")
    owner = path[-1].related_model if path else model
    if len(path) < len(names):
        is_missing = owner is not None and not hasattr(owner, names[len(path)])
        return (
            f"names {names[len(path)]!r}, which {owner._meta.label} lacks" if is_missing else None
        )
    if path and kind == "date" and not isinstance(path[-1], DateField):
        return "is a date, and names a field that is not one"
    if (
        path
        and kind == "number"
        and (owner or isinstance(path[-1], CharField | TextField | DateField))
    ):
        return "is a number, and names a field that is not one"
    return None


def _check_visibility(source: SoundSource) -> Iterator[Error]:
    if source.overrides("visible"):
        return
    hint = (
        'Set SOUNDSEARCH["VISIBLE"] to a filter such as {"is_public": True}, or to "all" if every '
        "sound is public. If it depends on the viewer, override SoundSource.visible()."
    )
    if source.options.VISIBLE is None:
        yield Error("Nothing says who may see which sounds.", hint, id="soundsearch.E006")
        return
    try:
        source.visible(HttpRequest())
    except (FieldError, ValidationError, ValueError, TypeError) as error:
        yield Error(f'SOUNDSEARCH["VISIBLE"] is no filter: {error}', hint, id="soundsearch.E006")


def _check_database(source: SoundSource) -> Iterator[Error]:
    connection = connections[database()]
    if connection.vendor not in ("postgresql", "sqlite"):
        yield Error(
            f"Sound search does not support {connection.display_name}.",
            "Use PostgreSQL or SQLite.",
            id="soundsearch.E007",
        )
    if source.options.VECTOR_BACKEND == "pgvector" and connection.vendor != "postgresql":
        yield Error(
            "The pgvector back end needs PostgreSQL.",
            'Remove SOUNDSEARCH["VECTOR_BACKEND"].',
            id="soundsearch.E007",
        )
    if source.options.SEARCH_ENGINE and source.options.VECTOR_BACKEND != "pgvector":
        yield Error(
            "With OpenSearch, the vectors are kept in PostgreSQL.",
            'Set SOUNDSEARCH["VECTOR_BACKEND"] to "pgvector".',
            id="soundsearch.E007",
        )
    if source.options.SEARCH_ENGINE and not all(map(find_spec, ("opensearchpy", "pyroaring"))):
        yield Error(
            "OpenSearch's client, or pyroaring, is not installed.",
            "Install django-soundsearch with its extra `opensearch`.",
            id="soundsearch.E007",
        )
    if router.db_for_write(source.model) != database():
        yield Error(
            "The sound model and soundsearch's tables are in different databases.",
            "Route the app soundsearch to the sounds' database: search joins the two.",
            id="soundsearch.E007",
        )


def _check_vector_cache() -> Iterator[Error]:
    if (folder := conf.options().VECTOR_CACHE) and Path(folder).is_file():
        yield Error(
            f'SOUNDSEARCH["VECTOR_CACHE"] is the file {folder}.',
            "Name a folder.",
            id="soundsearch.E001",
        )


def _check_model() -> Iterator[Error]:
    hint = 'Point SOUNDSEARCH["MODEL"] at the output of `python -m classifier train`, or remove it.'
    options = conf.options()
    if options.MODEL is None:
        return
    try:
        model = load_model(Path(options.MODEL))
    except ModelError as error:
        yield Error(str(error), hint, id="soundsearch.E008")
        return
    encoder = local_encoder()
    fits = encoder.key == model.features if encoder else options.ENCODER is not None
    if is_encoder_key(model.features) and not fits:
        yield Error(
            "The model was trained with an encoder that the site does not use.",
            'Set SOUNDSEARCH["ENCODER"] to that one, or train with `--encoder none`.',
            id="soundsearch.E008",
        )
    if unknown := set(model.event.classes) - set(LABELS):
        yield Error(
            f"The model has labels that search does not know: {', '.join(sorted(unknown))}.",
            f"Train it on a dataset whose labels are among {', '.join(LABELS)}.",
            id="soundsearch.E008",
        )


def _check_templates() -> Iterator[CheckMessage]:
    try:
        frame = get_template("soundsearch/base.html").template  # type: ignore[attr-defined]
        name = base_template()
        blocks = _blocks(name)
    except TemplateDoesNotExist as error:
        yield Error(
            f"The template {error} does not exist.",
            'Check SOUNDSEARCH["BASE_TEMPLATE"], and that TEMPLATES has "APP_DIRS": True.',
            id="soundsearch.E009",
        )
        return
    is_ours = Path(frame.origin.name).is_relative_to(Path(__file__).parent)
    if is_ours and blocks is not None and "content" not in blocks:
        yield checks.Warning(
            f"{name} has no block called content, so the search page would be blank.",
            "Add the template soundsearch/base.html with the text: "
            f'{{% extends "{name}" %}}{{% block YOURS %}}{{% block soundsearch %}}'
            "{% endblock %}{% endblock %}",
            id="soundsearch.W002",
        )


def _blocks(name: str) -> set[str] | None:
    """The blocks of a template and its parents, or None if that depends on the request."""
    blocks: set[str] = set()
    seen: set[str] = set()
    while name not in seen:
        seen.add(name)
        nodes = get_template(name).template.nodelist  # type: ignore[attr-defined]
        blocks |= {node.name for node in nodes.get_nodes_by_type(BlockNode)}
        parents = [node.parent_name.var for node in nodes.get_nodes_by_type(ExtendsNode)]
        if not parents:
            return blocks
        if not isinstance(name := parents[0], str):
            break
    return None


@checks.register("soundsearch", checks.Tags.urls)
def check_urls(**kwargs: Any) -> list[CheckMessage]:
    try:
        if getattr(settings, "ROOT_URLCONF", None):  # A worker's settings may have none.
            reverse("soundsearch:search")
    except NoReverseMatch:
        return [
            checks.Warning(
                "The search page and the API have no URLs, and the template tags need those too.",
                'Add path("soundsearch/", include("soundsearch.urls")) to your urlpatterns.',
                id="soundsearch.W004",
            )
        ]
    return []


@checks.register("soundsearch", deploy=True)
def check_sqlite(**kwargs: Any) -> list[CheckMessage]:
    connection = connections[database()]
    given = connection.settings_dict["OPTIONS"]
    is_wal = "wal" in str(given.get("init_command", "")).lower()
    if not is_wal or str(given.get("transaction_mode")).upper() in ("IMMEDIATE", "EXCLUSIVE"):
        return []
    return [
        checks.Warning(
            "In SQLite's WAL mode, a transaction that reads and then writes fails with "
            "“database is locked” if any other process has written in between.",
            'Add "transaction_mode": "IMMEDIATE" to the database\'s OPTIONS.',
            id="soundsearch.W003",
        )
    ]
