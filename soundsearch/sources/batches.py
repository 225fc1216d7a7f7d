"""Read all of the host's sounds, a batch at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Model

from soundsearch.sources import GETTERS, LOADED_TAGS, SoundSource, fields


def batches(source: SoundSource, size: int, after: Any = None) -> Iterator[list[Model]]:
    """In the order of their keys, and ready for the getters and the declared fields."""
    # The host's own code may count on the prefetch that `sounds()` promises.
    is_own_code = source.overrides("sounds", *GETTERS) or any(
        callable(field.source) or callable(field.key) for field in fields.declared().values()
    )
    shares_tags = source.tags_relation() and not is_own_code
    everything = source.sounds().prefetch_related(None) if shares_tags else source.sounds()
    sounds = fields.preloaded(everything).order_by("pk")
    keys = sounds.prefetch_related(None).values_list("pk", flat=True)
    # Given a limit beside its joins, PostgreSQL may read a joined table from its start.
    while some := list((keys if after is None else keys.filter(pk__gt=after))[:size]):
        after = some[-1]
        if batch := list(sounds.filter(pk__range=(some[0], after))):
            if shares_tags:
                _load_tags(batch, source)
            yield batch


def _load_tags(sounds: Sequence[Model], source: SoundSource) -> None:
    """A prefetch builds a queryset for each sound and an object for each use of a tag."""
    relation, own = source.tags_relation(), defaultdict(list)
    span = source.model._base_manager.filter(pk__range=(sounds[0].pk, sounds[-1].pk)).order_by()
    keys = span.values(f"{relation.name}__pk")
    tags = {tag.pk: tag for tag in relation.related_model._default_manager.filter(pk__in=keys)}
    for sound_key, tag_key in span.values_list("pk", f"{relation.name}__pk"):
        if tag_key in tags:
            own[sound_key].append(tags[tag_key])
    for sound in sounds:
        setattr(sound, LOADED_TAGS, own[sound.pk])
