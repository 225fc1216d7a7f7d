import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _controller(loaded_modules: int) -> ThreadpoolController:
    """Finding the pools is slow, and a new one can appear only with an import."""
    return ThreadpoolController()


def one_core() -> AbstractContextManager[object]:
    """Each worker process is meant to fill one core, and BLAS threads would fight over them."""
    return _controller(len(sys.modules)).limit(limits=1)
