"""Search by meaning: vectors from the user's function, or from a hub model in ONNX form."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from zteam.commons.errors import SearchError, ZteamError
from zteam.commons.extras import needs_extra
from zteam.commons.hub import explaining_the_hub, read_hub_settings
from zteam.commons.keys import describe_error

Embed = Callable[[list[str]], Any]

_BATCH = 16
_MOST_TOKENS = 256
_NEEDED = ("tokenizer.json", "onnx/model.onnx")
_POOLING_FILE = "1_Pooling/config.json"
_WEIGHTS = ("onnx/model.onnx[._]data*", "onnx/Constant_*")  # a model over 2 GB keeps them beside its graph
_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls", "lasttoken": "lasttoken"}
_PROBE = "What is this text about? 这段话讲的是什么？"


class Vectors:
    """Of unit length, so that their product is their cosine."""

    def __init__(self, embed: Embed) -> None:
        with needs_extra("embeddings"):
            import numpy

        self._embed, self._numpy = embed, numpy
        self.hold(())

    def of(self, texts: list[str]) -> list[bytes]:
        numpy = self._numpy
        try:
            rows = numpy.array(list(self._embed(texts)), dtype="<f4")
        except ZteamError:
            raise
        except Exception as error:
            raise SearchError(f"The embed function failed with {describe_error(error)}") from error
        if rows.ndim != 2 or len(rows) != len(texts) or not numpy.isfinite(rows).all():
            raise SearchError(
                f"embed must give one vector of numbers for each text, but gave {rows.shape} for {len(texts)}."
            )
        rows /= numpy.maximum(numpy.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return [row.tobytes() for row in rows]

    def changed_probe(self, stored: Any) -> bytes | None:
        """This model's vector for a fixed text, unless that is the stored one."""
        (probe,) = self.of([_PROBE])
        is_same = (
            stored
            and len(stored) == len(probe)
            and self._numpy.allclose(self._row(stored), self._row(probe), atol=0.01)
        )
        return None if is_same else probe

    def hold(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        self._ids, self._data = list[int](), bytearray()
        for id, vector in vectors:
            self._ids.append(id)
            self._data += vector

    def nearest(self, query: str, limit: int) -> list[int]:
        wanted = self._row(self.of([query])[0])
        if len(self._data) != wanted.nbytes * len(self._ids):
            raise SearchError("embed must give vectors that are all of one length.")
        likeness = self._row(self._data).reshape(-1, len(wanted)) @ wanted
        return [self._ids[each] for each in (-likeness).argsort(kind="stable")[:limit] if likeness[each] > 0]

    def _row(self, data: bytes | bytearray) -> Any:
        return self._numpy.frombuffer(data, "<f4")


def as_function(embed: Embed | str | None) -> Embed | None:
    return _onnx_model(embed) if isinstance(embed, str) else embed


@cache
def _onnx_model(model: str) -> Embed:
    """A model from a folder or the hub, whose tokens' vectors are pooled as it declares, or else by their mean."""
    read_hub_settings()
    with needs_extra("embeddings"):
        import numpy
        import onnxruntime
        from huggingface_hub import snapshot_download
        from tokenizers import Tokenizer

    advice = f"It needs {' and '.join(_NEEDED)}; for any other model, give embed= a function."
    if not (folder := Path(model)).is_dir():
        with explaining_the_hub(model, SearchError, advice):
            folder = Path(snapshot_download(model, allow_patterns=[*_NEEDED, _POOLING_FILE, *_WEIGHTS]))
    onnxruntime.disable_telemetry_events()
    try:
        pooling = _declared_pooling(folder / _POOLING_FILE)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        session = onnxruntime.InferenceSession(str(folder / "onnx/model.onnx"))
    except Exception as error:  # neither library has a common class for its errors
        raise SearchError(f"Cannot load {model} ({describe_error(error)}). {advice}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()

    def embed_batch(texts: list[str]) -> Any:
        rows = [list(tokenizer.encode(each).ids) for each in texts]
        rows = [row if len(row) <= _MOST_TOKENS else [*row[: _MOST_TOKENS - 1], row[-1]] for row in rows]
        ids, mask = numpy.zeros((2, len(rows), max(map(len, rows))), numpy.int64)
        for index, row in enumerate(rows):
            ids[index, : len(row)], mask[index, : len(row)] = row, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(ids)}
        tokens = session.run(None, {each.name: given[each.name] for each in session.get_inputs()})[0]
        if tokens.ndim == 2:  # the model has pooled them itself
            return tokens
        if pooling == "mean":
            return (tokens * mask[:, :, None]).sum(axis=1)
        return tokens[numpy.arange(len(rows)), 0 if pooling == "cls" else mask.sum(axis=1) - 1]

    def embed(texts: list[str]) -> Any:
        order = numpy.argsort(list(map(len, texts)), kind="stable")  # so that little of a batch is padding
        batches = [
            embed_batch([texts[each] for each in order[at : at + _BATCH]]) for at in range(0, len(texts), _BATCH)
        ]
        return numpy.concatenate(batches)[order.argsort()]

    return embed


def _declared_pooling(file: Path) -> str:
    settings = json.loads(file.read_bytes()) if file.is_file() else {}
    switched_on = (name for name, value in settings.items() if name.startswith("pooling_mode_") and value)
    modes = [name.removeprefix("pooling_mode_") for name in switched_on] or [settings.get("pooling_mode", "mean")]
    pooling = "+".join(_POOLINGS.get(mode, mode) for mode in modes)
    if pooling not in _POOLINGS.values():
        raise ValueError(f"its pooling, {pooling}, is not supported")
    return pooling
