"""Runs on a MaixCam: tells a Clawgate gateway what it sees, and shows the replies."""

import sys
import time

from maix import app, camera, image, nn

from debounce import Debouncer
from link import Link, Sighting
from screen import Screen
from settings import Settings, SettingsError, load

LOWEST_SCORE = 0.25  # below this a detector reports mostly noise
JPEG_QUALITY = 80
MAX_SNAPSHOT = 512 << 10  # the gateway's limit


def main() -> None:
    """Watch until the device's exit button is pressed."""
    try:
        watch(load())
    except SettingsError as error:
        sys.exit(str(error))


def watch(settings: Settings) -> None:
    """Run the camera loop, in which nothing waits for the network."""
    detector = getattr(nn, settings.detector)(model=settings.model, dual_buff=True)
    labels: list[str] = detector.labels
    if unknown := [label for label in settings.labels if label not in labels]:
        raise SettingsError(f"labels: the model has no {unknown}, only {labels}")
    lens = camera.Camera(
        detector.input_width(), detector.input_height(), detector.input_format()
    )
    link, debouncer = Link(settings), Debouncer()
    screen = Screen(link.commands)
    link.start()
    while not app.need_exit():
        picture = lens.read()
        terms, problem = link.terms, link.problem
        found = detector.detect(picture, conf_th=max(terms.min_score, LOWEST_SCORE))
        boxes = [box for box in found if labels[box.class_id] in settings.labels]
        boxes.sort(key=lambda box: box.score)
        best = {labels[box.class_id]: box for box in boxes}
        now = time.monotonic()
        for label, box in best.items():
            if debouncer.passes(label, now, terms.repeat_seconds, online=not problem):
                jpeg = snapshot(picture) if settings.snapshots else None
                link.send(Sighting(label, describe(box), jpeg))
        screen.show(picture, boxes, problem)


def describe(box: nn.Object) -> dict[str, float]:
    """Return a box as a detection's data."""
    place = {"x": box.x, "y": box.y, "w": box.w, "h": box.h}
    return {"class_id": box.class_id, "score": box.score, **place}


def snapshot(picture: image.Image) -> bytes | None:
    """Return the picture as a JPEG, unless that is too big to send."""
    jpeg = bytes(picture.to_jpeg(JPEG_QUALITY).to_bytes())
    return jpeg if len(jpeg) <= MAX_SNAPSHOT else None


if __name__ == "__main__":
    main()
