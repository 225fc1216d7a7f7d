"""The words that finish a half word, from the sounds that the viewer may see."""

from soundsearch.engines import schema
from soundsearch.engines.base import Searcher
from soundsearch.engines.conditions import Condition, Has, all_of
from soundsearch.retrieval.visibility import Viewer

_TRIED, _SAMPLE = 16, 3


def completions(
    searcher: Searcher, viewer: Viewer, context: Condition, start: str, count: int
) -> list[str]:
    """The commonest first, among the sounds that match `context`."""
    candidates, found = searcher.completions(context, start, _TRIED, _SAMPLE), list[str]()
    for bucket in candidates.values():
        viewer.expect(bucket.sample)
    for word, bucket in candidates.items():
        has_word = all_of(context, Has(schema.WORDS, (word,)))
        is_sampled_whole = bucket.count <= len(bucket.sample)
        if len(found) < count and (
            viewer.sees(bucket.sample).any()
            or (not is_sampled_whole and viewer.sees_any(searcher, has_word))
        ):
            found.append(word)
    return found
