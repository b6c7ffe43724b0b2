"""The exit button."""

import os
from pathlib import Path


def need_exit() -> bool:
    return not Path(os.environ["MAIX_SCENE"]).exists()
