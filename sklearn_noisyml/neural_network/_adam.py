"""torch's fused Adam, without the bookkeeping that costs several times a small network's update."""

from typing import Any

import torch


class LeanAdam(torch.optim.Adam):
    """Adam whose `quick_step` equals `step`, bit for bit, for one group of dense parameters."""

    def __init__(self, params: Any, **settings: Any) -> None:
        super().__init__(params, fused=True, **settings)
        self._buffers: tuple[list[torch.Tensor], ...] | None = None

    def quick_step(self) -> None:
        group = self.param_groups[0]
        params = group["params"]
        if self._buffers is None:
            self.step()  # makes the state
            states = [self.state[param] for param in params]
            self._buffers = tuple(
                [state[key] for state in states] for key in ("exp_avg", "exp_avg_sq", "step")
            )
            return
        means, squares, steps = self._buffers
        for step in steps:
            step.add_(1)
        with torch.no_grad():
            torch._fused_adam_(
                params,
                [param.grad for param in params],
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
