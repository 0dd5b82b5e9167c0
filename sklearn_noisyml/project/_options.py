"""The arguments of `Project` that still matter once the table is read."""

import os
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

from .._messages import Argument, InputError
from .input._table import as_list


@dataclass(frozen=True, kw_only=True)
class Options:
    apply: bool = False  # until someone switches it
    target: float | None = None
    are_classes_fixed: bool = False
    missing: tuple[Any, ...] = ()
    encoder: str | None = None
    image_encoder: str | None = None
    device: str | None = None


def options_of(
    apply: bool | None,
    target: Any,
    classes: Any,
    missing: Any,
    encoder: Any,
    image_encoder: Any,
    device: str | None,
) -> Options:
    """From the arguments of `Project`."""
    return Options(
        apply=bool(apply),
        target=as_share(target),
        are_classes_fixed=classes is not None,
        missing=tuple(as_list(missing)),
        encoder=_model_name(encoder),
        image_encoder=_model_name(image_encoder),
        device=device,
    )


def _model_name(model: Any) -> str | None:
    if model is None:
        return None
    # The project may be opened again from another working folder.
    return os.path.abspath(model) if os.path.isdir(model) else os.fspath(model)


def as_share(target: Any) -> float | None:
    """A target such as 0.03 or "3%", as a number."""
    if target is None:
        return None
    share = target
    if isinstance(target, str):
        number = pd.to_numeric(target.strip().removesuffix("%").replace(",", "."), errors="coerce")
        share = round(number / 100, 12) if target.strip().endswith("%") else number
    if not (isinstance(share, Real) and 0 < float(share) < 1):
        raise InputError(
            Argument("target", target),
            " is no share between 0 and 1. Write it as a percentage, 3%, or as 0.03.",
        )
    return float(share)
