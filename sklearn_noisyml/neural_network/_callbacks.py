"""What the course of a fit must know of skorch's callbacks."""

from typing import Any

from skorch import NeuralNet
from skorch.callbacks import Callback, Checkpoint, EarlyStopping, LRScheduler
from torch.optim.lr_scheduler import ReduceLROnPlateau

_LOSSES = ("train_loss", "valid_loss")


def _of_type(net: NeuralNet, cls: type) -> list[Any]:
    return [callback for _, callback in net.callbacks_ if isinstance(callback, cls)]


def check_monitors(net: Any) -> None:
    """Refuse a callback that waits for a validation which will not take place."""
    for callback in [*_of_type(net, EarlyStopping), *_of_type(net, Checkpoint)]:
        if net.validation_ is None and str(callback.monitor).startswith("valid_"):
            raise ValueError(
                f"{type(callback).__name__} monitors {callback.monitor!r}, but no rows are held out for "
                "validation. Pass early_stopping=True and a validation_fraction that gives at least five "
                "rows, with a large n_iter_no_change if only the callback should stop the fit. Or monitor "
                "'train_loss'."
            )


def watches_batches(net: NeuralNet) -> bool:
    """Whether a callback acts on each batch, and may read its loss from the history."""
    return any(
        getattr(type(callback), hook, None) is not getattr(Callback, hook)
        for _, callback in net.callbacks_
        for hook in ("on_batch_begin", "on_batch_end")
    )


def stopped_early(net: NeuralNet) -> bool:
    """Whether a KeyboardInterrupt came from EarlyStopping, which raises the same as Ctrl-C does."""
    return any(callback.misses_ >= callback.patience for callback in _of_type(net, EarlyStopping))


def loads_best(net: NeuralNet) -> bool:
    """Whether a callback chooses the epoch to keep."""
    return any(getattr(callback, "load_best", False) for _, callback in net.callbacks_)


def end_warm_up(net: NeuralNet) -> None:
    """Renew the callbacks' patience, and make them forget losses that the next one cannot be compared to."""
    for stopper in _of_type(net, EarlyStopping):
        stopper.misses_ = 0
        if stopper.monitor in _LOSSES:
            stopper.on_train_begin(net)
    for callback in _of_type(net, LRScheduler):
        scheduler = callback.lr_scheduler_
        if isinstance(scheduler, ReduceLROnPlateau) and callback.monitor in _LOSSES:
            scheduler.best, scheduler.num_bad_epochs = scheduler.mode_worse, 0
