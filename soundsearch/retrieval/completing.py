"""The words that finish a half word, from the sounds that the viewer may see."""

from soundsearch.engines import schema
from soundsearch.engines.base import Searcher
from soundsearch.engines.conditions import Condition, Has, all_of
from soundsearch.retrieval.visibility import Viewer

_TRIED, _SAMPLE = 16, 20


def completions(
    searcher: Searcher, viewer: Viewer, context: Condition, start: str, count: int
) -> list[str]:
    """The commonest first, among the sounds that match `context`."""
    candidates, counts = searcher.completions(context, start, _TRIED, _SAMPLE), {}
    for bucket in candidates.values():
        viewer.expect(bucket.sample)
    for word, bucket in candidates.items():
        if (is_seen := viewer.sees(bucket.sample)).any():
            counts[word] = (
                is_seen.sum() if bucket.count <= _SAMPLE else bucket.count * is_seen.mean()
            )
        elif bucket.count > len(bucket.sample):
            counts[word] = viewer.sees_any(searcher, all_of(context, Has(schema.WORDS, (word,))))
    return sorted(filter(counts.get, counts), key=lambda word: (-counts[word], word))[:count]
