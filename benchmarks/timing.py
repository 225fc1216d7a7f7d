import time
from collections.abc import Callable, Iterable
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
    return {"median ms": round(np.median(times)), "p95 ms": round(np.percentile(times, 95))}


def ask(parameters: dict[str, Any]) -> dict[str, Any]:
    """A whole API request, through middleware, visibility, counts and serialisation."""
    response = Client().get(API, parameters)
    assert response.status_code == 200, (parameters, response.content)
    return response.json()
