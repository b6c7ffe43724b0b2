"""A camera of 60 frames a second."""

import os
import time
from pathlib import Path

from maix.image import Image


class Camera:
    def __init__(self, width: int, height: int, format: str) -> None:
        self._scene = Path(os.environ["MAIX_SCENE"])

    def read(self) -> Image:
        time.sleep(1 / 60)
        try:
            return Image(self._scene.read_text().split())
        except FileNotFoundError:
            return Image([])
