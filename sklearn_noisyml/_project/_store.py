"""Dataclasses as a file of JSON and numeric arrays. Opening one runs no code, unlike a pickle."""

import io
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Self, TypeVar, get_args, get_type_hints

import numpy as np
import pandas as pd

from ..votes import Votes
from ..votes._votes import Codes, from_codes

_FORMAT = 1
_Class = TypeVar("_Class")


def to_bytes(value: Any) -> bytes:
    arrays: dict[str, Any] = {}
    outline = json.dumps({"format": _FORMAT, "value": _encode(value, arrays)})
    np.savez(file := io.BytesIO(), outline=np.frombuffer(outline.encode(), np.uint8), **arrays)
    return file.getvalue()


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    def tagged(tag: str, *parts: Any) -> dict[str, Any]:
        return {tag: [_encode(part, arrays) for part in parts]}

    if is_dataclass(value):
        return {"fields": {one.name: _encode(getattr(value, one.name), arrays) for one in fields(value)}}
    if isinstance(value, Votes):
        return tagged(
            "votes", *value.codes, value.items, value.annotators, value.classes, value.scale, value.ndim
        )
    if isinstance(value, pd.DataFrame):
        return tagged("frame", len(value), list(value), *(column.to_numpy() for _, column in value.items()))
    if isinstance(value, pd.Index):
        return tagged("index", value.to_numpy())
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name := f"array_{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, np.ndarray):
        return {"objects": value.tolist()}
    if isinstance(value, Path):
        return {"path": str(value)}
    if isinstance(value, tuple):
        return tagged("tuple", *value)
    return {"plain": value}


class Stored:
    """An open file. It stays the same while it is open, even if a new run replaces it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> Self:
        try:
            self._arrays = np.load(self._path, allow_pickle=False)
            self._outline = json.loads(self._arrays["outline"].tobytes())
            if self._outline["format"] > _FORMAT:
                raise ValueError("it was written by a later release of sklearn-noisyml")
        except OSError:
            raise
        except Exception as error:  # a damaged archive fails in many ways
            raise ValueError(
                f"Cannot read {self._path}: {error}. Delete it, and run the command labels or votes again. "
                "Your answers are not in this file."
            ) from error
        return self

    def __exit__(self, *_: object) -> None:
        self._arrays.close()

    def read(self, cls: type[_Class], field: str | None = None) -> _Class:
        """The stored dataclass, or only one field of it."""
        value = self._outline["value"]
        return self._decode(value if field is None else value["fields"][field], cls)

    def _decode(self, encoded: dict[str, Any], cls: Any = None) -> Any:
        ((tag, value),) = encoded.items()
        if tag == "fields":  # the class is named by our own annotations, never by the file
            cls = next(one for one in (cls, *get_args(cls)) if is_dataclass(one))
            hints = get_type_hints(cls)
            return cls(**{name: self._decode(one, hints[name]) for name, one in value.items()})
        if tag == "array":
            return self._arrays[value]
        if tag in ("objects", "path", "plain"):
            return (
                np.array(value, dtype=object) if tag == "objects" else Path(value) if tag == "path" else value
            )
        parts = [self._decode(one) for one in value]
        if tag == "votes":
            items, annotators, classes, scale, ndim = parts[3:]
            named = {"items": items, "annotators": annotators, "classes": classes}
            return from_codes(Codes(*parts[:3]), **named, scale=scale, is_tags=ndim == 2)
        if tag == "frame":
            columns = {j: pd.Series(one, dtype=one.dtype) for j, one in enumerate(parts[2:])}
            return pd.DataFrame(columns, index=range(parts[0])).set_axis(parts[1], axis=1)
        return pd.Index(parts[0], dtype=parts[0].dtype) if tag == "index" else tuple(parts)
