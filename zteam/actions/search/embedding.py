"""Search by meaning: vectors from the user's function, or from a hub model in ONNX form."""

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
    """The mean of its tokens' vectors, as sentence-transformers models are trained for."""
    read_hub_settings()
    with needs_extra("embeddings"):
        import numpy
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

    def fetch(name: str) -> str:
        if Path(model, name).is_file():
            return str(Path(model, name))
        with explaining_the_hub(model, SearchError, f"It needs {name}; for any other model, give embed= a function."):
            return str(hf_hub_download(model, name))

    onnxruntime.disable_telemetry_events()
    tokenizer, session = (
        Tokenizer.from_file(fetch("tokenizer.json")),
        onnxruntime.InferenceSession(fetch("onnx/model.onnx")),
    )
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
        return (tokens * mask[:, :, None]).sum(axis=1) if tokens.ndim == 3 else tokens

    def embed(texts: list[str]) -> Any:
        order = numpy.argsort(list(map(len, texts)), kind="stable")  # so that little of a batch is padding
        batches = [
            embed_batch([texts[each] for each in order[at : at + _BATCH]]) for at in range(0, len(texts), _BATCH)
        ]
        return numpy.concatenate(batches)[order.argsort()]

    return embed
