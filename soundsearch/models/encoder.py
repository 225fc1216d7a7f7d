"""Which encoder the site uses. Nothing here downloads or loads one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from classifier.encoder.folders import DEFAULT_ENCODER, Encoder, find_encoder
from classifier.encoder.space import load_embedding_space, space_of
from soundsearch.conf import options
from soundsearch.models import EncoderReport, database
from soundsearch.models.analysis import packed_embeddings

if TYPE_CHECKING:
    from classifier.analysis import Analysis


@dataclass(frozen=True)
class Identity:
    """What the stored features and vectors must name to count. Both are empty with no encoder."""

    key: str = ""
    space: str = ""


def local_encoder() -> Encoder | None:
    name = options().ENCODER
    return None if name is None else find_encoder(name)


def identity() -> Identity:
    if (name := options().ENCODER) is None:
        return Identity()
    if name == DEFAULT_ENCODER:
        return Identity(load_embedding_space().features, load_embedding_space().id)
    if encoder := local_encoder():
        return Identity(encoder.key, space_of(encoder).id)
    known = report()
    return Identity(known.key, known.space) if known else Identity()


def report() -> EncoderReport | None:
    return EncoderReport.objects.using(database()).filter(name=str(options().ENCODER)).first()


def embedded(analysis: "Analysis") -> dict[str, Any]:
    """The columns that hold a sound's embedding."""
    if analysis.encoder is None or (embedding := analysis.embedding) is None:
        return {"embedding_space": "", "embedding": b""}
    [data] = packed_embeddings(embedding)
    return {"embedding_space": space_of(analysis.encoder).id, "embedding": data}
