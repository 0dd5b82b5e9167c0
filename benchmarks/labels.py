"""One label per item: ``python -m benchmarks.labels [PART ...]``."""

from ._common import run_parts
from ._labels_flips import flips, rare_flips, sparse_flips
from ._labels_real import checks, published, real, real_tags
from ._labels_wrapped import clean, cost, digits, ready_made


def main() -> None:
    run_parts(
        [real, published, checks, real_tags, digits, clean, flips, sparse_flips, rare_flips, cost, ready_made]
    )


if __name__ == "__main__":
    main()
