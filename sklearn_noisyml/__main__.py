"""The process of the command ``sklearn-noisyml``, which ``python -m sklearn_noisyml`` also starts."""

import gc
import sys

from .cli import main


def run_process() -> int:
    """Run the command, with settings that only the owner of the whole process may choose."""
    # Libraries and vocabularies are a million objects that stay. By default Python would search them for
    # garbage again and again, and once more at the exit, which takes a quarter of a short run.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(run_process())
