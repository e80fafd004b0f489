"""The images of a conversation's earlier turns, which a later question may be about.

A message's text carries them, so nothing that stores, compares or copies a history has to know of them.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from zteam.commons.chat import IMAGE_TOKENS
from zteam.commons.errors import ConfigError
from zteam.commons.images import MAX_IMAGE_BYTES, MAX_IMAGES, Image, Shown, images_in
from zteam.commons.results import TASK_SOURCE, Message

_SHARE_OF_THE_WINDOW = 4  # a quarter


def carrying(text: str, images: Sequence[Image]) -> str:
    """The text of a user's message, with the images that came with it."""
    return Shown(text, images) if images else text


def readable_images(urls: Iterable[str]) -> list[Image]:
    """Those that are `data:` URLs of pictures. A bad one was refused in its own turn, and must not end later ones."""
    images = []
    for url in urls:
        with suppress(ConfigError):
            images.append(Image.from_url(url))
    return images


def earlier_images_in(messages: Iterable[Message]) -> tuple[Image, ...]:
    """The images that the user's messages carry."""
    return tuple(image for each in messages if each.source == TASK_SOURCE for image in images_in(each.content))


def with_latest_images(messages: Sequence[Message], window: int | None = None, own: int = 0) -> list[Message]:
    """The conversation with only its latest images: those that fit one request, beside the task's `own` number."""
    most = MAX_IMAGES if window is None else min(window // _SHARE_OF_THE_WINDOW // IMAGE_TOKENS, MAX_IMAGES)
    count, size, kept = own, 0, []
    for message in reversed(messages):
        if images := earlier_images_in([message]):
            fitting: list[Image] = []
            for image in reversed(images):
                count, size = count + 1, size + len(image.data)
                fitting[:0] = [image] * (count <= most and size <= MAX_IMAGE_BYTES)
            message = replace(message, content=Shown(message.content, fitting))
        kept.append(message)
    return kept[::-1]
