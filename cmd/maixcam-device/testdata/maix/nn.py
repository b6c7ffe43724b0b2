"""A detector that misses every fourth frame, and takes a "shadow" for a person once."""

from dataclasses import dataclass

from maix.image import Image


@dataclass
class Object:
    x: int
    y: int
    w: int
    h: int
    class_id: int
    score: float


class YOLOv5:
    def __init__(self, model: str = "", dual_buff: bool = True) -> None:
        self.labels = ["person", "cat", "chair"]
        self._frames = 0
        self._fooled = False

    def input_width(self) -> int:
        return 320

    def input_height(self) -> int:
        return 224

    def input_format(self) -> str:
        return "RGB888"

    def detect(
        self, img: Image, conf_th: float = 0.5, iou_th: float = 0.45
    ) -> list[Object]:
        self._frames += 1
        names = [name for name in img.scene if name in self.labels]
        if self._frames % 4 == 0:
            return []
        if "shadow" in img.scene and not self._fooled:
            self._fooled = True
            names.append("person")
        found = [
            Object(120, 60, 80, 180, self.labels.index(name), 0.9 - 0.1 * i)
            for i, name in enumerate(names)
        ]
        return [box for box in found if box.score >= conf_th]
