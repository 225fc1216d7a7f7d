"""The engine alone against LanceDB's hybrid search: one page, given the vector, with no counts."""

import os
import tempfile
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks import report, size
from benchmarks.library import freesound_texts, text_of
from benchmarks.timing import milliseconds


def compare(queries: list[str]) -> None:
    from soundsearch.engines import open_index
    from soundsearch.engines.conditions import Among
    from soundsearch.engines.execution import execute
    from soundsearch.models.lookups import id_array
    from soundsearch.retrieval.criteria import Criteria
    from soundsearch.retrieval.descriptions import vector_of
    from soundsearch.retrieval.parsing import parse_search
    from soundsearch.retrieval.planning import plan_of
    from soundsearch.retrieval.resolving import resolve
    from soundsearch.retrieval.visibility import visible_entries

    visible = Among.of(id_array(visible_entries(None)))
    vectors = {query: vector_of(query) for query in queries}

    def ours(query: str) -> None:
        criteria, index = Criteria(query, counts=False), open_index().seeing(visible)
        parsed = parse_search(criteria)
        execute(index, plan_of(criteria, parsed, resolve(parsed, criteria, index), None))

    with tempfile.TemporaryDirectory() as folder:
        table = _filled(folder, open_index(patient=True).items.table, visible)

        def theirs(query: str) -> None:
            search = table.search(query_type="hybrid").vector(vectors[query]).text(query)
            assert len(search.where("listed", prefilter=True).select(["id"]).limit(15).to_arrow())

        rows = {}
        for name, search in (("ours", ours), ("LanceDB", theirs)):
            list(map(search, queries))
            rows[name] = milliseconds(search, queries)
    report("One page by text and sound, given the vector", rows)


def _filled(folder: str, own: Any, visible: Any) -> Any:
    """The same whole sounds, with an index for their text, their vectors and the filter."""
    os.environ.setdefault("LANCE_LOG", "error")  # It would log two warnings for each query.
    import lancedb  # It starts threads, which the benchmark's earlier forks must not inherit.

    rows = np.flatnonzero(own.alive_items & ~own["moment"] & own["embedded"])
    ids, vectors = own["id"][rows], own["embedding"][rows].astype(np.float32) / 32767
    snapshots = [text_of(number)[0] for number in range(len(freesound_texts()))]
    texts = pa.array([" ".join([s.title, *s.tags, s.description]) for s in snapshots])
    columns = {
        "id": ids,
        "text": texts.take(ids % len(texts)),
        "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        "listed": visible.has(ids) & (own["duration"][rows] < 20),
    }
    table = lancedb.connect(folder).create_table("sounds", pa.table(columns))
    table.create_fts_index("text")
    table.create_scalar_index("listed", index_type="BITMAP")
    table.create_index(metric="l2", num_partitions=size(round(len(ids) ** 0.5), 1))
    return table
