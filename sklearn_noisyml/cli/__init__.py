"""The command ``sklearn-noisyml``, and the first step of the models that it stores."""

from .._stored import publish as _publish
from ._main import main
from ._parser import TableParser

__all__ = ["TableParser", "main"]

_publish(__name__)
