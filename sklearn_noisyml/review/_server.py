"""Listen for the page's requests, in threads of their own."""

import html
import ipaddress
import logging
import secrets
import signal
import socket
from threading import Thread
from typing import Any, Self

from .._optional import require
from ..project import Argument, InputError, Project, Workspace
from ._desk import Desk

_N_THREADS = 8
_WAKE_UP = 0.2  # seconds. On Windows, an endless wait would not notice Ctrl-C.


def serve(project: Project, host: str = "127.0.0.1", port: int = 0) -> "Server":
    """Start to serve a fitted project's review page, and return at once. Port 0 is any free one."""
    return Server(project.workspace, host, port)


class Server:
    """A review page that is being served. As a context manager, it stops at the end of the block.

    Attributes
    ----------
    address : str
        What to open in a browser. It holds the key, without which every request is refused.
    is_private : bool
        Whether only this computer can reach the page.
    """

    def __init__(self, workspace: Workspace, host: str, port: int) -> None:
        require("flask", extra="cli", purpose="The review page")
        waitress = require("waitress", extra="cli", purpose="The review page")
        from ._app import make_app

        self._desk = Desk(workspace)
        listener = _listen(host, port)
        key = secrets.token_urlsafe(24)
        bound_host, bound_port = listener.getsockname()[:2]
        self.address = f"http://{_name_of(host, bound_host)}:{bound_port}/?key={key}"
        self.is_private = ipaddress.ip_address(bound_host).is_loopback

        # waitress would otherwise report each request that had to wait for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._sockets: dict[int, Any] = {}
        self._waitress = waitress.create_server(
            make_app(self._desk, key),
            map=self._sockets,
            sockets=[listener],
            threads=_N_THREADS,
            clear_untrusted_proxy_headers=False,  # the check of the origin reads a proxy's headers
        )
        self._listening = Thread(target=self._waitress.run, name="review page", daemon=True)
        self._listening.start()
        self._desk.learning.start()

    def wait(self) -> None:
        """Return at Ctrl-C, when the process is asked to end, or when the server has been stopped."""
        handler_before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            while self._listening.is_alive():
                self._listening.join(_WAKE_UP)
        except KeyboardInterrupt:
            pass
        finally:
            signal.signal(signal.SIGTERM, handler_before)

    def stop(self) -> None:
        """Finish the requests that are under way, and free the port."""
        from waitress.wasyncore import close_all

        if self._sockets:
            self._waitress.task_dispatcher.shutdown()
            # Sockets may only be closed by the thread that listens to them. It ends when none is left.
            self._waitress.trigger.pull_trigger(lambda: close_all(self._sockets))
            self._listening.join()
        self._desk.learning.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"The review page is at {self.address}"

    def _repr_html_(self) -> str:
        address = html.escape(self.address)
        return f'The review page is at <a href="{address}" target="_blank" rel="noopener">{address}</a>'


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another ",
            Argument("port"),
            ", or for ",
            Argument("host"),
            " an address of this computer.",
        ) from error


def _name_of(host: str, bound_host: str) -> str:
    """The host as it stands in an address that can be opened."""
    if ipaddress.ip_address(bound_host).is_unspecified:
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host
