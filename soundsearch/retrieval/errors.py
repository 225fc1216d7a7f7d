"""Why a search cannot be answered. Each message is fit to show to the searcher."""


class SearchError(ValueError):
    """A parameter is out of bounds."""

    status = 400

    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(message)
        self.parameter = parameter


class NoSuchExample(SearchError):
    """The example does not exist, or the viewer may not see it. Nothing tells which."""

    status = 404


class NotAnalysed(SearchError):
    """The example has no vector. If `pending`, it may yet get one."""

    status = 409

    def __init__(self, parameter: str, message: str, pending: bool) -> None:
        super().__init__(parameter, message)
        self.pending = pending


class SearchUnavailable(SearchError):
    """The index is being built, or its server is down. Ask again later."""

    status = 503


class Refused(SearchError):
    """The request is understood, and cannot be granted."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__("detail", message)
        self.status = status
