"""The accuracy of the consensus from votes alone, on real crowds, beside crowd-kit."""

import numpy as np
import pandas as pd

from ._common import show
from ._crowd import FROM_VOTES_ALONE, load_crowd


def main():
    sets = {name: load_crowd(name) for name in ("duck", "dog")}
    table = {
        name: {
            label: np.mean(method(None, votes, None).labels == truth)
            for label, method in FROM_VOTES_ALONE.items()
        }
        for name, (votes, truth) in sets.items()
    }
    show("Accuracy of the consensus", pd.DataFrame(table))


if __name__ == "__main__":
    main()
