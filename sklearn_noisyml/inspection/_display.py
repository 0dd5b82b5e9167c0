"""What the displays share."""

from typing import TYPE_CHECKING, Any

from .._optional import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A user's names are drawn with these settings, or else $ would start a formula and _ a subscript.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}


def check_matplotlib(purpose: str) -> None:
    require("matplotlib", extra="plot", purpose=purpose)


def new_axes(purpose: str, *, height: float | None = None) -> "Axes":
    """Axes on a new figure, which has matplotlib's default size unless a height in inches is given."""
    pyplot = require("matplotlib.pyplot", extra="plot", purpose=purpose)
    width, default_height = pyplot.rcParams["figure.figsize"]
    return pyplot.subplots(figsize=(width, height or default_height), layout="constrained")[1]


def verbatim_legend(ax: "Axes", handles: list[Any], names: list[str], **settings: Any) -> None:
    """The names are set afterwards, because matplotlib leaves out an entry that starts with _."""
    legend = ax.legend(handles, [" "] * len(handles), **settings)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **VERBATIM)
