"""Listen for the page's requests."""

import ipaddress
import logging
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .._optional import require
from ._desk import Desk


@dataclass(frozen=True)
class Server:
    address: str  # with the key
    is_private: bool  # whether only this computer can reach it
    _waitress: Any

    def run(self) -> None:
        """Serve until Ctrl-C, or until the process is asked to end."""
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            self._waitress.run()
        finally:
            signal.signal(signal.SIGTERM, before)


@contextmanager
def serving(desk: Desk, host: str, port: int) -> Iterator[Server]:
    require("flask", extra="cli", purpose="The review page")
    waitress = require("waitress", extra="cli", purpose="The review page")
    from ._app import make_app

    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise ValueError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port, or for --host an address "
            "of this computer."
        ) from error
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # that a request had to wait for a thread
    key, (bound, port, *_) = secrets.token_urlsafe(24), listener.getsockname()
    server = waitress.create_server(make_app(desk, key), sockets=[listener], threads=6)
    address = ipaddress.ip_address(bound)
    name = socket.gethostname() if address.is_unspecified else f"[{host}]" if ":" in host else host
    try:
        yield Server(f"http://{name}:{port}/?key={key}", address.is_loopback, server)
    finally:
        server.close()
