"""``python -m sklearn_noisyml``, the same as the command ``sklearn-noisyml``."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
