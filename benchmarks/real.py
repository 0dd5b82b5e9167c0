"""All the real sets, beside the peers, in a few minutes: ``python -m benchmarks.real [PART ...]``."""

from ._common import run_parts
from ._numbers import numbers
from ._real_labels import labels, scores
from ._real_votes import slow_peers, votes


def main() -> None:
    run_parts([votes, labels, scores, numbers], only_by_name=[slow_peers])


if __name__ == "__main__":
    main()
