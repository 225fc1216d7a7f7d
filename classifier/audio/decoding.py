"""Decode a file block by block, by its content and never by its name."""

import os
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, groupby, islice
from typing import IO, Any, NoReturn

import av
import filetype
import numpy as np

from classifier.audio.containers import Section, sections
from classifier.errors import AudioTooLong, UnreadableAudio
from classifier.limits import MAX_CHANNELS, MAX_SECONDS, describe_seconds

AudioFile = str | os.PathLike[str] | IO[bytes]

BLOCK_VALUES = 2**18
_MAX_BAD_READS = 1000
_LOWEST_RATE = 200
_LEAD_SECONDS, _UNSETTLED_FRAMES = 2.0, 3
# FFmpeg follows playlists and concat scripts to other files and URLs, so it gets only these.
_OPEN_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,au,flac,mp3,ogg,mov,aac,matroska,wv,caf",
    "protocol_whitelist": "none",
}
# Before PyAV 19, a tag that is not UTF-8 raises on open unless this option is set.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_SAMPLE_STEPS = {"u8": 2.0**-7, "s16": 2.0**-15}
_SUPPORTED = ("wav", "aiff", "flac", "mp3", "ogg", "m4a", "mp4", "mov", "aac", "mkv", "webm")
_FINEST_STEP = 2.0**-23


class AudioStream:
    """The audio of one file, at the rate and channel count of its first frame."""

    def __init__(
        self, frames: Iterator[av.AudioFrame], max_seconds: float, claimed: float, skipped: float
    ) -> None:
        first = next(frames, None)
        if first is None:
            raise UnreadableAudio("The file has an audio header, but no audio that decodes.")
        if first.sample_rate < _LOWEST_RATE:
            raise UnreadableAudio(f"The sample rate, {first.sample_rate} Hz, is too low for sound.")
        self.claimed_seconds, self.skipped = claimed, skipped
        self.rate: int = first.sample_rate
        self.channels: int = first.layout.nb_channels
        self.step = _SAMPLE_STEPS.get(first.format.packed.name, _FINEST_STEP)
        self.layout = first.layout
        self._frames = chain([first], frames)
        self._max_seconds = max_seconds
        self._decoded = 0

    @property
    def seconds(self) -> float:
        """How much has been decoded so far. Headers lie about length; this does not."""
        return self._decoded / self.rate

    def blocks(self) -> Iterator[np.ndarray]:
        """Finite float32 arrays of shape (samples, channels)."""
        for frame in self._uniform_frames():
            self._decoded += frame.samples
            if self.seconds > self._max_seconds:
                raise AudioTooLong(
                    f"The audio is longer than the limit of {describe_seconds(self._max_seconds)}.",
                    self.seconds,
                )
            block = frame.to_ndarray().reshape(-1, self.channels)
            if not np.abs(block).max() < 2.0**32:
                block = np.where(np.abs(block) < 2.0**32, block, np.float32(0))
            yield block

    def _uniform_frames(self) -> Iterator[av.AudioFrame]:
        # At most ten seconds a block, so that an absurdly low rate cannot make one huge.
        size = max(1, min(BLOCK_VALUES // self.channels, 10 * self.rate))
        try:
            # Joined MP3s change rate or layout midway.
            for _, run in groupby(self._frames, _sample_format):
                converter = av.AudioResampler("flt", self.layout, self.rate)
                for frame in _gathered(run, size):
                    yield from converter.resample(frame)
                yield from converter.resample(None)
        except av.FFmpegError as error:
            raise UnreadableAudio("The audio is damaged: its format makes no sense.") from error


def _sample_format(frame: av.AudioFrame) -> tuple[str, int, int]:
    return frame.format.name, frame.layout.nb_channels, frame.sample_rate


def _gathered(frames: Iterator[av.AudioFrame], size: int) -> Iterator[av.AudioFrame]:
    """Codecs give tiny frames, and converting those one by one costs as much as decoding."""
    waiting = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        waiting.write(frame)
        if waiting.samples >= size:
            yield from waiting.read_many(size)
    if rest := waiting.read():
        yield rest


@contextmanager
def open_audio(
    file: AudioFile, *, max_seconds: float = MAX_SECONDS, near: float = 0
) -> Iterator[AudioStream]:
    """Open a path or a seekable binary file. Errors of the storage itself stay `OSError`.

    The stream may skip to a little before the second `near`. Its `skipped` then says how far.
    """
    with ExitStack() as stack:
        if isinstance(file, str | os.PathLike):
            file = stack.enter_context(open(file, "rb"))
        if not (parts := sections(file)):
            raise UnreadableAudio("The file is empty.")
        frames, claimed, skipped = stack.enter_context(_opened(parts[0], 0 if parts[1:] else near))
        later = stack.enter_context(closing(_later_frames(parts[1:])))
        yield AudioStream(chain(frames, later), max_seconds, 0 if parts[1:] else claimed, skipped)


@contextmanager
def _opened(
    section: Section, near: float = 0
) -> Iterator[tuple[Iterator[av.AudioFrame], float, float]]:
    """The default track's frames, the length that the header claims, and the seconds skipped."""
    magic = (start := section.read(2048))[:4]
    section.seek(0)
    try:
        container = av.open(
            section,
            "r",
            container_options=_OPEN_OPTIONS,
            io_open=_refuse_other_files,
            **_ANY_METADATA,
        )
    except av.FFmpegError as error:
        raise UnreadableAudio(_why_unreadable(start)) from error
    with container:
        track = container.streams.best("audio")
        if not isinstance(track, av.AudioStream) or track.codec_context is None:
            raise UnreadableAudio("The file has no audio track that can be decoded.")
        if (channels := track.layout.nb_channels) > MAX_CHANNELS:
            raise UnreadableAudio(
                f"The file has {channels} channels, and the limit is {MAX_CHANNELS}."
            )
        decoder, claimed = _decoder(track, magic), (container.duration or 0) / av.time_base
        frames = _good_frames(container, track, decoder)
        if near <= 2 * _LEAD_SECONDS:
            yield frames, claimed, 0
            return
        if sought := _sought(container, track, decoder, frames, near):
            yield sought[0], claimed, sought[1]
            return
    section.seek(0)
    with _opened(section) as from_the_start:
        yield from_the_start


def _why_unreadable(start: bytes) -> str:
    if (kind := filetype.guess(start)) is None:
        if all(byte >= 32 or byte in b"\t\n\r" for byte in start):
            return "The file is not audio. It holds text."
        return "The file is not audio in a supported format, or its header is damaged."
    if kind.extension in _SUPPORTED:
        return f"The file is {kind.extension.upper()}, but its header is damaged or cut off."
    return f"The file is not audio in a supported format. It is of the type {kind.mime}."


def _sought(
    container: av.container.InputContainer,
    track: av.AudioStream,
    decoder: Any,
    frames: Iterator[av.AudioFrame],
    second: float,
) -> tuple[Iterator[av.AudioFrame], float] | None:
    """FFmpeg seeks in an MP3 by counting its packets, where a browser guesses from a table."""
    if (first := next(frames, None)) is None or first.pts is None or not track.time_base:
        return None
    try:
        container.seek(first.pts + int((second - _LEAD_SECONDS) / track.time_base), stream=track)
    except av.FFmpegError:
        return None
    decoder.flush_buffers()
    frames = _good_frames(container, track, decoder)
    # The first frames after a seek may have the wrong time, as well as the wrong samples.
    frame = next(islice(frames, _UNSETTLED_FRAMES, None), None)
    if frame is None or frame.pts is None:
        return None
    skipped = float((frame.pts - first.pts) * track.time_base)
    return (chain([frame], frames), skipped) if 0 <= skipped <= second else None


def _later_frames(parts: list[Section]) -> Generator[av.AudioFrame, None, None]:
    for part in parts:
        # A link that was cut off is passed over, like a damaged packet.
        with suppress(UnreadableAudio), _opened(part) as (frames, _, _):
            yield from frames


def refuse_if_too_long(file: AudioFile, max_seconds: float) -> None:
    """Before costly work: count the samples, unless the header promises that there are few."""
    with open_audio(file, max_seconds=max_seconds) as stream:
        if not 0 < stream.claimed_seconds <= max_seconds:
            deque(stream.blocks(), maxlen=0)


def _decoder(track: av.AudioStream, magic: bytes) -> Any:
    decoder: Any = track.codec_context
    if magic == b"RIFX" and decoder.name.endswith("le"):  # FFmpeg overlooks that it is big-endian.
        decoder = av.CodecContext.create(f"{decoder.name[:-2]}be", "r")
        decoder.sample_rate, decoder.layout = track.sample_rate, track.layout
    decoder.thread_count = 1
    return decoder


def _good_frames(
    container: av.container.InputContainer, track: av.AudioStream, decoder: Any
) -> Iterator[av.AudioFrame]:
    """Carry on past damaged packets, as a player does."""
    for _ in range(_MAX_BAD_READS):
        try:
            for packet in container.demux(track):
                try:
                    frames = decoder.decode(packet)
                except av.FFmpegError:
                    continue
                yield from (f for f in frames if f.samples and f.sample_rate > 0)
        except (av.FFmpegError, IndexError):  # A new stream in mid-file is an IndexError.
            continue
        return


def _refuse_other_files(url: str, flags: int, options: dict[str, str]) -> NoReturn:
    raise UnreadableAudio("The file is a playlist that points to other files, not audio.")
