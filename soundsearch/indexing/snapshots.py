"""What the host says of a sound just now, and the columns that the index reads it from."""

import json
from dataclasses import dataclass
from typing import Any

from django.db.models import Model

from classifier.search import ucs, words
from soundsearch.engines import schema
from soundsearch.sources import SoundSource, fields, odd_values
from soundsearch.sources.audio_files import short_hash

# This is far beyond what people write.
_MAX_CHARACTERS, _MAX_TAGS = 50_000, 1000


@dataclass(frozen=True)
class Snapshot:
    title: str
    tags: list[str]
    description: str
    values: list[tuple[fields.Field, list[fields.Value]]]
    duration: float | None
    downloads: int
    file_name: str
    problems: tuple[tuple[str, str], ...] = ()
    """The name of each value that could not be read, with the reason."""

    @classmethod
    def of(cls, sound: Model, source: SoundSource) -> "Snapshot":
        return cls(
            source.title(sound),
            sorted(source.tags(sound)),
            source.description(sound),
            [(field, field.read(sound)) for field in fields.declared().values()],
            source.duration(sound),
            source.downloads(sound),
            _file_name(sound, source),
            tuple(odd_values.problems_of(sound).items()),
        )

    @property
    def text_version(self) -> str:
        values = [(f.name, f.kind, f.searchable, sorted(_spelt(v))) for f, v in self.values]
        text = (words.RULES_VERSION, ucs.spelt_out(self.title), self.tags, self.description, values)
        return short_hash(*text, *(name for name, _ in self.problems))

    @property
    def _searchable(self) -> list[str]:
        return [str(v.plain) for field, values in self.values if field.searchable for v in values]

    def columns(self) -> dict[str, str]:
        return {**self.terms(), "facts": self.facts()}

    def terms(self) -> dict[str, str]:
        tags, title = (
            "\0".join(self.tags)[:_MAX_CHARACTERS].split("\0"),
            ucs.spelt_out(self.title[:_MAX_CHARACTERS]),
        )
        others = [text[:_MAX_CHARACTERS] for text in (self.description, *self._searchable) if text]
        return {
            schema.TAG_TERMS: " ".join(words.index_terms(tags)),
            schema.TITLE_TERMS: " ".join(words.index_terms([title])),
            schema.OTHER_TERMS: " ".join(words.index_terms(others)),
            schema.WORDS: " ".join(words.plain_words([title, *tags])),
        }

    def facts(self) -> str:
        names = [key for name in (self.title, *self._searchable) for key in words.name_keys(name)]
        facts: dict[str, Any] = {
            schema.TAG: sorted({tag_value(tag) for tag in self.tags[:_MAX_TAGS]} - {""})
        }
        for field, values in self.values:
            labels = [field.facet_value(value.plain) for value in values]
            names += [field_key(field.name, label) for label in labels]
            if field.is_keyed:
                # A group's own key is one that nobody chose, so its label filters too.
                accepted = [*(value.key for value in values), *(() if field.key else labels)]
                names += [exact_key(field.name, each) for each in accepted]
            if field.is_facet:
                facts[field.keyword] = sorted(set(map(field.indexed, values)))
            if field.is_ordered and values:
                facts[field.number] = fields.as_number(values[0].plain)
        facts[schema.NAMES] = sorted(set(names) - {"", "="})
        return json.dumps(facts, separators=(",", ":"))


def tag_value(tag: str) -> str:
    return fields.as_keyword(tag.strip().lower())


def field_key(name: str, value: str) -> str:
    """What `author:x` in a query looks for."""
    return f"{name}:{words.name_keys(value)[1]}"


def exact_key(name: str, value: str) -> str:
    """What a filter on a field with keys looks for."""
    return f"{name}{fields.SEPARATOR}{value}"


def row_version(sound: Model, source: SoundSource) -> str:
    """A hash of what a save of the sound can change, apart from its download count."""
    own = [getter(sound) for getter in (source.title, source.description, source.duration)]
    tags = None if source.tags_relation() else source.tags(sound)
    values = [_spelt(field.read(sound)) for field in fields.in_own_row()]
    return short_hash(own, tags, values, _file_name(sound, source))


def _spelt(values: list[fields.Value]) -> list[str]:
    return [f"{value.plain}{value.key}" for value in values]


def _file_name(sound: Model, source: SoundSource) -> str:
    return short_hash(getattr(getattr(sound, source.options.AUDIO_FIELD, None), "name", ""))
