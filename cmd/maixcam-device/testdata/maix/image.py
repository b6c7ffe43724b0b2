"""Pictures, which hold the names of what they show."""

COLOR_RED, COLOR_GREEN = "red", "green"


class Image:
    def __init__(self, scene: list[str], *, jpeg: bool = False) -> None:
        self.scene = scene
        self.texts: list[str] = []
        self._jpeg = jpeg

    def height(self) -> int:
        return 224

    def to_jpeg(self, quality: int = 95) -> "Image":
        return Image(self.scene + self.texts, jpeg=True)

    def to_bytes(self, copy: bool = True) -> bytes:
        return (b"\xff\xd8\xff" if self._jpeg else b"") + " ".join(self.scene).encode()

    def draw_rect(self, x: int, y: int, w: int, h: int, color: str) -> None:
        self.scene = [*self.scene, "box"]

    def draw_string(self, x: int, y: int, textstring: str, color: str) -> None:
        self.texts.append(textstring)


def load_font(name: str, path: str, size: int = 16) -> None:
    pass


def set_default_font(name: str) -> None:
    pass
