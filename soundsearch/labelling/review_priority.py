"""How much a moderator's review of a sound would teach the model."""

from soundsearch.models import Entry, Prediction

_TEXT_DISAGREES, AUDIO_REPLACED = 0.5, 2


def priority(entry: Entry, guess: Prediction, words: dict[str, str], is_replaced: bool) -> float:
    """High where the two likeliest labels are close, and where the text names another class."""
    first, second, *_ = (*guess.result.label_probabilities.values(), 0)
    named = named_in_text(entry, words)
    disagrees = bool(named) and guess.label not in named
    closeness = max(1 - (first - second), 1e-4)
    return closeness + _TEXT_DISAGREES * disagrees + AUDIO_REPLACED * is_replaced


def named_in_text(entry: Entry, words: dict[str, str]) -> set[str]:
    """The labels that a sound's tags or title name, by `class_words()`."""
    terms = f"{entry.tag_terms} {entry.title_terms}".split()
    return {words[term] for term in terms if term in words}
