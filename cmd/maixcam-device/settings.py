"""The camera's settings, which live outside the app so that it holds no token."""

import json
import os
from dataclasses import dataclass, field, fields
from pathlib import Path

DEFAULT_PATH = "/root/clawgate.json"
DETECTORS = ("YOLOv5", "YOLOv8", "YOLO11", "YOLO26")
KINDS: dict[type, str] = {
    str: "text in quotes",
    int: "a whole number, without quotes",
    bool: "true or false",
    list: 'a list such as ["person"]',
}


class SettingsError(Exception):
    """A mistake in the settings, with its remedy."""


@dataclass(frozen=True)
class Settings:
    """The keys of the settings file, with their defaults."""

    host: str = ""
    device_id: str = ""
    token: str = field(default="", repr=False)
    port: int = 18790
    labels: list[str] = field(default_factory=lambda: ["person"])
    snapshots: bool = True
    detector: str = "YOLOv5"
    model: str = "/root/models/yolov5s.mud"


def load() -> Settings:
    """Read the file that CLAWGATE_CAMERA_SETTINGS names, or else the default one."""
    path = Path(os.environ.get("CLAWGATE_CAMERA_SETTINGS", DEFAULT_PATH))
    try:
        return _checked(json.loads(path.read_bytes()))
    except (OSError, ValueError, SettingsError) as error:
        raise SettingsError(f"{path}: {error}") from None


def _checked(given: object) -> Settings:
    if not isinstance(given, dict):
        raise SettingsError("it must hold one JSON object")
    defaults = Settings()
    keys = [f.name for f in fields(Settings)]
    for key, value in given.items():
        if key not in keys:
            raise SettingsError(f"{key} is not one of {', '.join(keys)}")
        kind = type(getattr(defaults, key))
        if type(value) is not kind:
            raise SettingsError(f"{key} must be {KINDS[kind]}")
        if isinstance(value, str):
            given[key] = value.strip()
    settings = Settings(**given)
    for key in ("host", "device_id", "token", "labels"):
        if not getattr(settings, key):
            raise SettingsError(f"{key} is missing or empty: set it")
    if settings.host.count(":") == 1 or "/" in settings.host:
        raise SettingsError("host must be an address alone, such as 192.168.1.10")
    if not 0 < settings.port < 65536:
        raise SettingsError("port must be from 1 to 65535")
    if settings.detector not in DETECTORS:
        raise SettingsError(f"detector must be one of {', '.join(DETECTORS)}")
    return settings
