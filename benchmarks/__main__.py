"""Regenerate every published figure: ``python -m benchmarks``. It takes several hours."""

import subprocess
import sys

from ._common import RESULTS

QUESTIONS = [
    "real",
    "priors",
    "labels",
    "regression",
    "crowds",
    "audits",
    "svm",
    "readers",
    "large",
    "script",
    "review",
    "page",
    "network",
    "encoders",
]


def main() -> None:
    RESULTS.mkdir(exist_ok=True)
    for name in QUESTIONS:
        print(f"Writing {RESULTS / name}.txt", flush=True)
        # A process each, as some measure their peak memory.
        with (RESULTS / f"{name}.txt").open("w") as output:
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], stdout=output, check=True)


if __name__ == "__main__":
    main()
