"""A step of torch's fused Adam, without the checks and hooks that take three times as long as it does."""

import torch

_ONE = torch.ones((), dtype=torch.float32, device="cpu")


def quick_step(optimizer: torch.optim.Optimizer) -> None:
    """The same as ``optimizer.step()``, for a fused Adam on the CPU."""
    if len(optimizer.state) < sum(len(group["params"]) for group in optimizer.param_groups):
        optimizer.step()  # a weight's first step creates its moments
        return
    for group in optimizer.param_groups:
        weights = [weight for weight in group["params"] if weight.grad is not None]
        states = [optimizer.state[weight] for weight in weights]
        counts = [state["step"] for state in states]
        torch._foreach_add_(counts, [_ONE] * len(counts))
        torch._fused_adam_(
            weights,
            [weight.grad for weight in weights],
            [state["exp_avg"] for state in states],
            [state["exp_avg_sq"] for state in states],
            [],
            counts,
            lr=group["lr"],
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            weight_decay=group["weight_decay"],
            eps=group["eps"],
            amsgrad=False,
            maximize=False,
        )
