"""torch's Adam, without the bookkeeping that costs several times a small network's update."""

from typing import Any

import torch
from torch.optim.adam import adam


class LeanAdam(torch.optim.Adam):
    """Adam whose `quick_step` equals `step`, bit for bit, for one group of dense parameters."""

    def __init__(self, params: Any, **settings: Any) -> None:
        params = list(params)
        first = params[0]["params"][0] if isinstance(params[0], dict) else params[0]
        # Apple's MPS lacks the fused kernel in torch 2.4. None leaves the choice to torch.
        settings.setdefault("fused", first.device.type in ("cpu", "cuda") or None)
        super().__init__(params, **settings)

    def quick_step(self) -> None:
        """Step through torch's functional Adam, if every parameter has a gradient and a state."""
        group = self.param_groups[0]
        params = group["params"]
        grads = [param.grad for param in params]
        if len(self.state) != len(params) or any(grad is None for grad in grads):
            self.step()
            return
        states = [self.state[param] for param in params]
        with torch.no_grad():
            adam(
                params,
                grads,
                [state["exp_avg"] for state in states],
                [state["exp_avg_sq"] for state in states],
                [],
                [state["step"] for state in states],
                fused=group["fused"],
                amsgrad=False,
                beta1=group["betas"][0],
                beta2=group["betas"][1],
                lr=group["lr"],
                weight_decay=group["weight_decay"],
                eps=group["eps"],
                maximize=False,
            )
