import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from django.test import Client

API = "/find/api/search/"


def milliseconds(action: Callable[[Any], object], cases: Iterable[Any]) -> dict[str, float]:
    times = []
    for case in cases:
        started = time.perf_counter()
        action(case)
        times.append(1000 * (time.perf_counter() - started))
    return {"median ms": np.median(times), "p95 ms": np.percentile(times, 95)}


_client = cache(Client)


def ask(parameters: dict[str, Any], url: str = API) -> dict[str, Any]:
    """A whole API request, through middleware, visibility, counts and serialisation."""
    response = _client().get(url, parameters)
    is_past_the_end = response.status_code == 404 and parameters.get("page", 1) > 1
    assert response.status_code == 200 or is_past_the_end, (parameters, response.content)
    return response.json()
