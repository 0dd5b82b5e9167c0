"""How long work tells the user what it is doing."""

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """Silent by default. `steps` names each step on stderr, and `bars` is for the estimators' `verbose`."""

    steps: bool = False
    bars: bool = False

    @classmethod
    def of(cls, verbose: bool | str) -> "Progress":
        """Bars make sense only where someone watches, and with "auto" so do the steps."""
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        steps = is_watched if verbose == "auto" else bool(verbose)
        return cls(steps=steps, bars=steps and is_watched)

    def step(self, text: str) -> None:
        """Say what is about to be done. Do so only once all input is read, so that an error stands alone."""
        if self.steps:
            print(f"{text} ...", file=sys.stderr, flush=True)


SILENT = Progress()
