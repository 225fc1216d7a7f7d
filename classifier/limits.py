"""Limits on input, apart from the decoder so that a web process can read them."""

MAX_SECONDS = 6 * 3600.0
# FFmpeg's sample converter takes no more.
MAX_CHANNELS = 64


def describe_seconds(seconds: float) -> str:
    for size, unit in ((3600, "hours"), (60, "minutes")):
        if seconds >= 2 * size:
            return f"{seconds / size:g} {unit}"
    return f"{seconds:g} seconds"
