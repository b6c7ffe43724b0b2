"""The two models: Whisper listens and Piper speaks."""

import io
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from faster_whisper import WhisperModel
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from starlette.exceptions import HTTPException

WHISPER_RATE = 16_000
MAX_SECONDS = 30 * 60
# A response_format's container, codec and media type.
FORMATS = {
    "wav": ("wav", "pcm_s16le", "audio/wav"),
    "opus": ("ogg", "libopus", "audio/ogg"),
}


class Model:
    """Loads in the background, so that the server can say why it is not ready."""

    def __init__(self, name: str, load: Callable[[str], Any]) -> None:
        self.name = name
        self.problem = f"{name} is still loading"
        self._lock = threading.Lock()
        threading.Thread(target=self._load, args=(load,), daemon=True).start()

    def _load(self, load: Callable[[str], Any]) -> None:
        try:
            self._loaded = load(self.name)
            self.problem = ""
        except Exception as error:
            self.problem = f"{self.name} could not be loaded: {error}"
            logging.error(self.problem)

    @contextmanager
    def use(self) -> Iterator[Any]:
        """Lends the model to one request at a time, which bounds memory."""
        if self.problem:
            raise HTTPException(503, self.problem)
        with self._lock:
            yield self._loaded


def load_whisper(name: str) -> WhisperModel:
    """Takes a size such as "small", a hub repository, or a folder."""
    return WhisperModel(name, device="cpu", compute_type="int8")


def load_piper(name: str) -> PiperVoice:
    """Takes a name such as "en_US-john-medium", an .onnx file, or its folder."""
    for path in (*sorted(Path(name).glob("*.onnx")), Path(name)):
        if path.is_file():
            return PiperVoice.load(path)
    if name.count("-") != 2:
        raise ValueError("it is no path to a voice, or name like en_US-john-medium")
    locale, speaker, quality = name.split("-")
    file = f"{locale.split('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
    model, config = (
        hf_hub_download("rhasspy/piper-voices", f) for f in (file, f"{file}.json")
    )
    return PiperVoice.load(model, config)


def decode(audio: BinaryIO) -> Any:
    """Returns samples for Whisper, counted as it goes: a small file can last days."""
    resampler = av.AudioResampler("flt", "mono", WHISPER_RATE)
    chunks, samples = [], 0
    try:
        # Playlists, which name other files and addresses, are not among these.
        options = {"format_whitelist": "ogg,wav,mp3,flac,mov,matroska"}
        with av.open(audio, "r", options=options) as container:
            for frame in container.decode(audio=0):
                for piece in resampler.resample(frame):
                    chunks.append(piece.to_ndarray()[0])
                    samples += piece.samples
                if samples > MAX_SECONDS * WHISPER_RATE:
                    raise HTTPException(
                        413, f"the audio is over {MAX_SECONDS // 60} minutes long"
                    )
        return np.concatenate(chunks)
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise HTTPException(
            400, "file is not Ogg, WAV, MP3, FLAC, M4A or WebM audio"
        ) from error


def transcribe(model: Model, audio: BinaryIO, language: str | None) -> dict[str, str]:
    with model.use() as whisper:
        if language and language not in whisper.supported_languages:
            raise HTTPException(
                400, "language is not a code that the model knows, such as en"
            )
        # Without the filter, Whisper makes up words for silence.
        segments, info = whisper.transcribe(
            decode(audio), language=language, vad_filter=True
        )
        return {
            "text": "".join(s.text for s in segments).strip(),
            "language": info.language,
        }


def speak(model: Model, text: str, response_format: str) -> bytes:
    container_name, codec, _ = FORMATS[response_format]
    encoded = io.BytesIO()
    with model.use() as piper, av.open(encoded, "w", container_name) as container:
        rate = 48_000 if response_format == "opus" else piper.config.sample_rate
        stream = container.add_stream(codec, rate, layout="mono")
        stream.bit_rate = 32_000
        for sentence in piper.synthesize(text):
            frame = av.AudioFrame.from_ndarray(
                sentence.audio_int16_array[None], "s16", "mono"
            )
            frame.sample_rate = sentence.sample_rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return encoded.getvalue()
