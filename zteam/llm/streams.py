"""Putting a streamed reply back together as one completion."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from zteam.commons.events import Token
from zteam.commons.text import as_text
from zteam.llm.facts import ECHOED_FIELDS, REASONING_WORDS, Remedy
from zteam.llm.failures import Failure
from zteam.llm.replies import decode, scored_tokens, split_parts
from zteam.runtime.scope import Scope


class Listener:
    """Hears of a reply's pieces. This one tells nobody."""

    def text(self, piece: str, is_reasoning: bool) -> None:
        pass

    def first_call(self, name: str, pieces: list[str]) -> None:
        pass


class _RunListener(Listener):
    def __init__(self, scope: Scope) -> None:
        self._scope, self._follower = scope, scope.follower

    def text(self, piece: str, is_reasoning: bool) -> None:
        self._scope.emit(Token, piece, is_reasoning)
        if self._follower:
            self._follower.reasoning() if is_reasoning else self._follower.text(piece)

    def first_call(self, name: str, pieces: list[str]) -> None:
        if self._follower:
            self._follower.call(name, "".join(pieces))


def tokens_to(scope: Scope) -> Listener:
    scope.streamed = True
    return Listener() if getattr(scope.request, "is_side_question", False) else _RunListener(scope)


def assemble(chunks: Iterable[Any], listener: Listener) -> Any:
    texts: dict[str, list[str]] = defaultdict(list)
    blocks: dict[str, list[Any]] = defaultdict(list)
    message: dict[str, Any] = {}
    calls = _Calls()
    completion: dict[str, Any] = {}
    finish_reason, scored = None, []
    for chunk in chunks:
        if not isinstance(chunk, dict) or chunk.get("error"):
            return chunk
        completion |= {name: chunk[name] for name in ("usage", "system_fingerprint") if chunk.get(name)}
        match chunk:
            case {"choices": [dict() as choice, *_]}:
                finish_reason = choice.get("finish_reason") or finish_reason
                delta = choice["delta"] if isinstance(choice.get("delta"), dict) else {}
                text, thinking = split_parts(delta.get("content"))
                delta = delta | {"content": text, "reasoning": delta.get("reasoning") or thinking}
                for name in ("content", "reasoning", "refusal", *ECHOED_FIELDS):
                    if isinstance(piece := delta.get(name), str):
                        texts[name].append(piece)
                    elif piece and isinstance(piece, list):
                        _add_blocks(blocks[name], piece)
                    elif piece:
                        message[name] = piece
                if thought := delta.get("reasoning_content") or delta["reasoning"]:
                    listener.text(as_text(thought), True)
                if text:
                    listener.text(text, False)
                if calls.add(delta.get("tool_calls")):
                    listener.first_call(*calls.first)
                scored += scored_tokens(choice)
    if finish_reason is None:
        raise Failure("its stream ended before the reply did.", Remedy.RETRY)
    message |= blocks | {name: "".join(pieces) for name, pieces in texts.items()} | {"tool_calls": calls.whole()}
    logprobs = {"content": scored}
    return completion | {"choices": [{"message": message, "finish_reason": finish_reason, "logprobs": logprobs}]}


def _add_blocks(blocks: list[Any], pieces: list[Any]) -> None:
    """Join each piece of reasoning to its block, since a signature is valid only for the whole text."""
    for piece in pieces:
        if block := _block_continued_by(piece, blocks):
            words = {name: f"{block.get(name) or ''}{piece[name]}" for name in REASONING_WORDS if piece.get(name)}
            block |= {name: value for name, value in piece.items() if value or name not in block} | words
        else:
            blocks.append(piece)


def _block_continued_by(piece: Any, blocks: list[Any]) -> dict[str, Any] | None:
    """Every block may have the same index, so another type, or words after a signature, begin a new one."""
    if not isinstance(piece, dict):
        return None
    same = (each for each in reversed(blocks) if isinstance(each, dict) and each.get("index") == piece.get("index"))
    block = next(same, {})
    is_ended = block.get("signature") and any(map(piece.get, REASONING_WORDS))
    has_words = any(name in block for name in REASONING_WORDS)
    return block if has_words and not is_ended and piece.get("type") in (None, block.get("type")) else None


def events(chunks: Iterable[bytes]) -> Iterator[Any]:
    """Split as bytes: as text, a Unicode line separator inside the JSON would end a line."""
    line = bytearray()
    for chunk in chain(chunks, [b"\n"]):
        for piece in chunk.splitlines(keepends=True):
            line += piece
            if piece.endswith((b"\n", b"\r")):
                field, _, data = bytes(line).partition(b":")
                line.clear()
                if field == b"data" and data.strip() not in (b"", b"[DONE]"):
                    yield decode(data)


class _Calls:
    """Fragments are joined by `index`. Some servers omit it, or give every call the same index and the same id."""

    def __init__(self) -> None:
        self._calls: list[dict[str, Any]] = []
        self._by_index: dict[Any, dict[str, Any]] = {}

    @property
    def first(self) -> tuple[str, list[str]]:
        return self._calls[0]["name"], self._calls[0]["pieces"]

    def add(self, pieces: Any) -> bool:
        """Give whether there is news of a call."""
        for piece in pieces if isinstance(pieces, list) else ():
            if isinstance(piece, dict):
                function = piece["function"] if isinstance(piece.get("function"), dict) else {}
                call = self._owner(piece, function.get("name"))
                call["name"] = call["name"] or function.get("name")
                call["pieces"].append(as_text(function.get("arguments") or ""))
                call["fields"] |= {name: value for name, value in piece.items() if value}
        return bool(pieces and self._calls)

    def whole(self) -> list[dict[str, Any]]:
        return [
            call["fields"] | {"function": {"name": call["name"], "arguments": "".join(call["pieces"])}}
            for call in self._calls
            if not _says_no_more(call)
        ]

    def _owner(self, piece: dict[str, Any], name: Any) -> dict[str, Any]:
        index = piece["index"] if isinstance(piece.get("index"), int) else None
        call = self._by_index.get(index)
        twin = None  # an earlier call that nothing but its contents tells from this one
        if call and call["name"] and name:
            same = piece["id"] == call["fields"].get("id") if piece.get("id") else index is not None
            twin = call if same and (name != call["name"] or _is_whole(call["pieces"])) else None
            call = call if same and not twin else None
        if call is None:
            call = {"name": "", "pieces": [], "fields": {}, "twin": twin}
            self._calls.append(call)
        self._by_index[index] = self._by_index[None] = call
        return call


def _is_whole(pieces: list[str]) -> bool:
    try:
        return (text := "".join(pieces).rstrip()).endswith("}") and isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _says_no_more(call: dict[str, Any]) -> bool:
    """Whether it only closes or restates the call before it, which must not run twice."""
    twin = call["twin"]
    return bool(twin and twin["name"] == call["name"] and "".join(call["pieces"]) in ("", "".join(twin["pieces"])))
