"""Errors whose messages are written for moderators and operators."""


class ClassifierError(Exception):
    """The root of every error that this package raises on purpose."""


class UnreadableAudio(ClassifierError):
    """The file is empty, is not audio, or is damaged beyond decoding."""


class SkippedAudio(ClassifierError):
    """The file decodes, but there is nothing to classify."""

    def __init__(self, reason: str, duration: float | None = None) -> None:
        super().__init__(reason)
        self.duration = duration


class SilentAudio(SkippedAudio):
    """The file holds only silence."""


class AudioTooLong(SkippedAudio):
    """The file decodes to more audio than the limit allows. `duration` is how far it was read."""


class DatasetError(ClassifierError):
    """A dataset, or the table that describes it, cannot be used."""


class ModelError(ClassifierError):
    """A model file cannot be read, or does not fit the features given to it."""


class EncoderError(ClassifierError):
    """The encoder cannot be downloaded, converted or loaded."""


class DownloadError(EncoderError):
    """The model hub gave no file. `status` is its HTTP status, if it answered at all."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
