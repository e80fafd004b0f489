"""A session's images. They are kept beside its turns, and read only by a run that may ask a real model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from zteam.commons.earlier_images import carrying, readable_images
from zteam.commons.history import IMAGE_NOTE
from zteam.commons.images import MAX_IMAGE_BYTES, MAX_IMAGES
from zteam.commons.results import TASK_SOURCE, Message
from zteam.sessions import store


def keys_with_images(rows: Mapping[str, store.Row]) -> list[str]:
    """The keys of the latest turns whose task had images, oldest first."""
    openings = {key: row.messages[0] for key, row in rows.items() if row.messages and not row.is_taken_back}
    return [key for key, each in openings.items() if _had_images(each["source"], each["content"])][-MAX_IMAGES:]


def with_their_images(messages: Sequence[Message], db: Path | str, keys: Sequence[str]) -> list[Message]:
    """The conversation, with the images of the turns that have these keys. Its oldest turns may have been left out."""
    places = [at for at, each in enumerate(messages) if _had_images(each.source, each.content)]
    found, size = list(messages), 0
    for at, key in zip(reversed(places), reversed(keys), strict=False):
        images = readable_images(store.read_images(db, key))
        found[at] = replace(found[at], content=carrying(found[at].content, images))
        if (size := size + sum(len(each.data) for each in images)) >= MAX_IMAGE_BYTES:
            break
    return found


def _had_images(source: str, content: str) -> bool:
    return source == TASK_SOURCE and content.endswith(IMAGE_NOTE)
