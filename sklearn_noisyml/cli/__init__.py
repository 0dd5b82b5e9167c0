"""The command ``sklearn-noisyml``, and the first step of the models that it stores."""

from .._project._parser import TableParser
from .._stored import publish as _publish
from ._main import main

__all__ = ["TableParser", "main"]

_publish(__name__)
