"""torch's Adam, without the bookkeeping that costs several times a small network's update."""

from typing import Any

import torch
from torch import Tensor

# torch's kernel is private. It is called only with this signature, on which a test compares it with `step`.
_CHECKED_KERNEL = (
    "aten::_fused_adam_(Tensor(a!)[] self, Tensor(b!)[] grads, Tensor(c!)[] exp_avgs, "
    "Tensor(d!)[] exp_avg_sqs, Tensor(e!)[] max_exp_avg_sqs, Tensor[] state_steps, *, float lr, float beta1, "
    "float beta2, float weight_decay, float eps, bool amsgrad, bool maximize, Tensor? grad_scale=None, "
    "Tensor? found_inf=None) -> ()"
)


def _kernel_is_checked() -> bool:
    try:
        return str(torch.ops.aten._fused_adam_.default._schema) == _CHECKED_KERNEL and hasattr(
            torch, "_fused_adam_"
        )
    except AttributeError:
        return False


class LeanAdam(torch.optim.Adam):
    """Adam whose `quick_step` equals `step`, bit for bit, for one group of dense parameters."""

    _lists: tuple[list[Tensor], ...] | None = None  # the state, in the form that the kernel takes

    def __init__(self, params: Any, **settings: Any) -> None:
        params = list(params)
        first = params[0]["params"][0] if isinstance(params[0], dict) else params[0]
        # Apple's MPS lacks the fused kernel in torch 2.4. None leaves the choice to torch.
        settings.setdefault("fused", first.device.type in ("cpu", "cuda") or None)
        super().__init__(params, **settings)

    def __setstate__(self, state: dict[str, Any]) -> None:  # load_state_dict calls this too
        super().__setstate__(state)
        self._lists = None

    def quick_step(self) -> None:
        """Call the fused kernel directly where that is known to be safe, and otherwise the public `step`."""
        group = self.param_groups[0]
        params = group["params"]
        grads = [param.grad for param in params]
        if any(grad is None for grad in grads):
            self.step()
        elif self._lists is None:
            self.step()  # makes the state
            if group["fused"] and _kernel_is_checked():
                self._list_state(params)
        else:
            means, squares, steps = self._lists
            self._steps.add_(self._ones)
            with torch.no_grad():
                torch._fused_adam_(
                    params,
                    grads,
                    means,
                    squares,
                    [],
                    steps,
                    lr=group["lr"],
                    beta1=group["betas"][0],
                    beta2=group["betas"][1],
                    weight_decay=group["weight_decay"],
                    eps=group["eps"],
                    amsgrad=False,
                    maximize=False,
                )

    def _list_state(self, params: list[Tensor]) -> None:
        states = [self.state[param] for param in params]
        # As views of one tensor, all step counts advance in one call.
        self._steps = torch.stack([state["step"] for state in states])
        self._ones = torch.ones_like(self._steps)
        for index, state in enumerate(states):
            state["step"] = self._steps[index]
        self._lists = tuple([state[key] for state in states] for key in ("exp_avg", "exp_avg_sq", "step"))
