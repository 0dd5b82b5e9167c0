"""Copy a module or its state, whatever tensors it holds and wherever they are."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


def copy_to(value: Any, device: Any) -> Any:
    """A deep copy with all tensors on `device`, or `value` itself if it holds none.

    Unlike ``Module.to``, this also finds tensors that are plain attributes, and leaves the original alone.
    """
    moved: dict[int, Any] = {}
    for tensor in _tensors(value, set()):
        if nn.parameter.is_lazy(tensor) or tensor.is_meta:  # these hold no values
            moved[id(tensor)] = copy.deepcopy(tensor)
        else:
            new = tensor.detach().to(device, copy=True)
            is_parameter = isinstance(tensor, nn.Parameter)
            moved[id(tensor)] = nn.Parameter(new, tensor.requires_grad) if is_parameter else new
    return copy.deepcopy(value, moved) if moved else value


def _tensors(value: Any, seen: set[int]) -> Iterator[Tensor]:
    if id(value) in seen:
        return
    seen.add(id(value))
    parts: Any = ()
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, nn.Module):
        parts = vars(value).values()
    elif isinstance(value, partial):
        parts = (*value.args, *value.keywords.values())
    elif isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
    for part in parts:
        yield from _tensors(part, seen)


def saved_state(module: nn.Module) -> dict[str, Any]:
    state = module.state_dict().items()
    return {
        name: value.clone() if isinstance(value, Tensor) else copy.deepcopy(value) for name, value in state
    }


def load_state(module: nn.Module, state: dict[str, Any]) -> None:
    """``load_state_dict``, also for buffers that cannot be written to in place, such as a cache that grew."""
    device = next(module.parameters()).device
    for name, value in state.items():
        with suppress(AttributeError, RuntimeError):  # the name is no buffer's, or the module is TorchScript
            old = module.get_buffer(name)
            if old is None or old.shape != value.shape or old.layout != torch.strided or 0 in old.stride():
                owner, _, attribute = name.rpartition(".")
                setattr(module.get_submodule(owner), attribute, value.to(device, copy=True))
    module.load_state_dict(state)
