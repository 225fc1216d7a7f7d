from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_core() -> AbstractContextManager[object]:
    """Each worker process is meant to fill one core, and BLAS threads would fight over them."""
    return _controller().limit(limits=1)
