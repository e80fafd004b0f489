"""Pictures, as a model is shown them."""

import base64
import hashlib
import io
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from zteam.commons.errors import ConfigError
from zteam.commons.replay_keys import PromptText
from zteam.commons.text import as_text

MAX_IMAGE_BYTES = 20 * 2**20
MAX_IMAGES = 20
_LARGEST_DRAWING = 4_000_000  # in pixels. As a PNG, a photo would pass the limit
_SIGNATURE = re.compile(rb"(?P<png>\x89PNG\r\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)", re.S)

Images = Iterable[str | os.PathLike[str] | bytes] | None


@dataclass(frozen=True, repr=False)
class Image:
    data: bytes

    def __repr__(self) -> str:
        return f"[image {self.digest[:8]}]"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:32]

    @cached_property
    def url(self) -> str:
        return f"data:image/{_kind(self.data)};base64,{base64.b64encode(self.data).decode()}"

    @staticmethod
    def from_url(url: str) -> "Image":
        try:
            if url.startswith("data:"):
                return as_image(base64.b64decode(url.partition(",")[2]))
        except ValueError as error:
            raise ConfigError(str(error)) from None
        raise ConfigError("An image's URL must be a base64 data: URL. zteam fetches no addresses.")


class Shown(PromptText):
    """A tool's result that has pictures."""

    images: Sequence[Image]

    def __new__(cls, text: str, images: Sequence[Image]) -> Self:
        shown = super().__new__(cls, text, text)
        shown.images = tuple(images)
        return shown


def as_images(given: Any) -> list[Image]:
    listed = [given] if isinstance(given, str | bytes | os.PathLike) else list(given or ())
    if len(listed) > MAX_IMAGES:
        raise ConfigError(f"A task takes at most {MAX_IMAGES} images, not {len(listed)}.")
    return list(map(as_image, listed))


def as_image(given: Any) -> Image:
    if isinstance(given, Image):
        return given
    if isinstance(given, str) and given.startswith(("data:", "http://", "https://")):
        return Image.from_url(given)
    name, data = "An image", _saved(given) if _is_drawn(given) else given
    if isinstance(given, str | os.PathLike):
        name, data = os.fspath(given), _start_of(Path(given).expanduser(), MAX_IMAGE_BYTES + 1)
    if not isinstance(data, bytes | bytearray):
        raise ConfigError(f"An image is a path or bytes, not {type(given).__name__}.")
    if len(data) > MAX_IMAGE_BYTES:
        raise ConfigError(f"{name} is larger than {MAX_IMAGE_BYTES // 2**20} MB. Scale it down.")
    if not _kind(data):
        raise ConfigError(f"{name} is not a PNG, JPEG, GIF or WebP picture. Convert it: models read no HEIC or PDF.")
    return Image(bytes(data))


def with_pictures(result: Any) -> Any:
    """A `Shown`, if a tool's result is a picture or lists some. A list of paths is only a list of files."""
    if isinstance(result, Path) and result.is_file():
        with suppress(ConfigError):  # it is no picture, or too large to show. The tool has done its work all the same
            return Shown(str(result), [as_image(result)]) if _kind(_start_of(result, 16)) else result
    parts = result if isinstance(result, list | tuple) else [result]
    if not any(map(_is_picture, parts)):
        return result
    lines: list[str] = []
    images: list[Image] = []
    for part in parts:
        lines.append("[an image that is too large, or one too many, to show]" if _is_picture(part) else as_text(part))
        if _is_picture(part) and len(images) < MAX_IMAGES:
            with suppress(ConfigError):
                images.append(as_image(part))
                lines[-1] = repr(images[-1])
    return Shown("\n".join(lines), images)


def images_in(observation: Any) -> tuple[Image, ...]:
    return tuple(observation.images) if isinstance(observation, Shown) else ()


def _is_picture(value: Any) -> bool:
    return bool(_kind(value)) if isinstance(value, bytes | bytearray) else _is_drawn(value)


def _is_drawn(value: Any) -> bool:
    return type(value).__module__.startswith("PIL.") and hasattr(value, "save")


def _saved(drawn: Any) -> bytes:
    is_photo = drawn.format == "JPEG" or drawn.width * drawn.height > _LARGEST_DRAWING
    drawn.convert("RGB" if is_photo else "RGBA").save(file := io.BytesIO(), "JPEG" if is_photo else "PNG", quality=90)
    return file.getvalue()


def _kind(data: bytes | bytearray) -> str | None:
    return (found := _SIGNATURE.match(data)) and found.lastgroup


def _start_of(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise ConfigError(f"Cannot read the image {str(path)[:200]}: {error.strerror}.") from None
