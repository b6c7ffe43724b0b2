"""A display that prints, and counts its frames."""

import sys

from maix.image import Image


class Display:
    def __init__(self) -> None:
        self._texts: list[str] = []
        self._frames = 0

    def show(self, img: Image) -> None:
        self._frames += 1
        lines = [f"shows {text}" for text in img.texts if text not in self._texts]
        if self._frames % 10 == 0:
            lines.append("ten frames")
        self._texts = img.texts
        sys.stdout.write("".join(line + "\n" for line in lines))
        sys.stdout.flush()
