"""The consensus on all the real sets of votes, beside the peers: ``python -m benchmarks.real [PART ...]``."""

from ._common import run_parts
from ._numbers import numbers
from ._real_votes import slow_peers, votes


def main() -> None:
    run_parts([votes, numbers], only_by_name=[slow_peers])


if __name__ == "__main__":
    main()
