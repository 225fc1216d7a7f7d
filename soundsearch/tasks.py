"""Celery tasks. Their options are set here, and never in the host's configuration."""

import logging
from typing import Any

from celery import shared_task
from django import db

from soundsearch.indexing import cluster_updates, reconciling, sync
from soundsearch.learning import rescoring
from soundsearch.models import reading_primary
from soundsearch.teaching import category_trees
from soundsearch.teaching.publishing import apply_in_slices
from soundsearch.work import publishing
from soundsearch.work.threads import one_core

logger = logging.getLogger(__name__)

_DATABASE_RETRY_SECONDS = 5
_OPTIONS: dict[str, Any] = {
    "ignore_result": True,
    # The job table recovers lost work. A late acknowledgement would instead tie a long analysis to
    # the broker's own timeout, which is 30 minutes on RabbitMQ and SQS.
    "acks_late": False,
    "soft_time_limit": 3000,
    "time_limit": 3060,
}


@shared_task(name="soundsearch.check_audio", **_OPTIONS)
@reading_primary()
def check_audio(key: str) -> None:
    """Ask the storage whether a sound that was saved has new audio."""
    sync.refresh([key], ask_storage=True)


@shared_task(name="soundsearch.analyse", **_OPTIONS)
@reading_primary()
def analyse(entry_id: int) -> None:
    # Imported here, since web processes import this module and must not load the audio libraries.
    from soundsearch.indexing.scheduling import run_job

    try:
        run_job(entry_id)
    except (db.OperationalError, db.InterfaceError) as error:
        logger.warning("The database did not answer (%r). Will try again.", error)
        publishing.send("soundsearch.analyse", [(entry_id,)], countdown=_DATABASE_RETRY_SECONDS)


@shared_task(name="soundsearch.analyse_examples", **_OPTIONS)
@reading_primary()
def analyse_examples() -> None:
    from soundsearch.query_files.analysing import analyse_waiting_files

    analyse_waiting_files()


@shared_task(name="soundsearch.reconcile", **_OPTIONS)
@reading_primary()
def reconcile(continuing: bool = False) -> None:
    """Schedule this with Celery beat."""
    reconciling.reconcile_in_slices(continuing=continuing)


@shared_task(name="soundsearch.update_cluster", **_OPTIONS)
@reading_primary()
def update_cluster() -> None:
    cluster_updates.update()


@shared_task(name="soundsearch.embed_missing", **_OPTIONS)
@reading_primary()
def embed_missing() -> None:
    reconciling.embed_missing()


@shared_task(name="soundsearch.apply_classes", **_OPTIONS)
@reading_primary()
def apply_classes() -> None:
    with one_core():
        apply_in_slices()


@shared_task(name="soundsearch.apply_categories", **_OPTIONS)
@reading_primary()
def apply_categories() -> None:
    with one_core():
        category_trees.apply_in_slices()


@shared_task(name="soundsearch.rescore", **_OPTIONS)
@reading_primary()
def rescore() -> None:
    with one_core():
        rescoring.rescore_in_slices()


@shared_task(name="soundsearch.train", **_OPTIONS)
@reading_primary()
def train(candidate_id: int) -> None:
    from soundsearch.indexing.scheduling import serve_waiting
    from soundsearch.learning.training import train

    with one_core():
        train(candidate_id, between_steps=serve_waiting)
