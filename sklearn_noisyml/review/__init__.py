"""The review page: a front on a project. It is reached through ``Project.review`` and the command."""

from ._server import Server, serve

__all__ = ["Server", "serve"]
