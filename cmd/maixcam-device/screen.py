"""What the camera's display shows."""

import time
from collections import deque
from pathlib import Path

from maix import display, image, nn

COMMAND_SECONDS, HURRIED_SECONDS = 30.0, 3.0  # the second if another command waits
MAX_CHARACTERS = 200
# The default font has no Chinese. This one comes with the system.
FONT = "/maixapp/share/font/SourceHanSansCN-Regular.otf"


class Screen:
    """Draws the boxes, the agent's replies and any trouble over the picture."""

    def __init__(self, commands: deque[str]) -> None:
        self._display = display.Display()
        self._commands = commands
        self._command = ""
        self._since = 0.0
        if Path(FONT).exists():
            image.load_font("sourcehansans", FONT, size=16)
            image.set_default_font("sourcehansans")

    def show(self, picture: image.Image, boxes: list[nn.Object], problem: str) -> None:
        """Draw on the picture, and show it."""
        for box in boxes:
            picture.draw_rect(box.x, box.y, box.w, box.h, color=image.COLOR_RED)
        if command := self._current_command():
            picture.draw_string(4, 4, command, color=image.COLOR_GREEN)
        if problem:
            picture.draw_string(
                4, picture.height() - 48, problem, color=image.COLOR_RED
            )
        self._display.show(picture)

    def _current_command(self) -> str:
        shown_for = time.monotonic() - self._since
        if self._commands and (not self._command or shown_for > HURRIED_SECONDS):
            self._command = " ".join(self._commands.popleft().split())[:MAX_CHARACTERS]
            self._since = time.monotonic()
        elif shown_for > COMMAND_SECONDS:
            self._command = ""
        return self._command
