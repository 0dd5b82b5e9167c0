"""Who may use the page: only someone with its key, and only the page itself may change anything."""

import secrets
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def admit_only_with(app: Flask, key: str) -> None:
    # A browser shares its cookies among all the ports of a host, so each server names its own.
    cookie = f"review-{secrets.token_hex(4)}"

    def is_key(text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), key.encode())

    @app.before_request
    def admit() -> None:
        if not (is_key(request.args.get("key", "")) or is_key(request.cookies.get(cookie, ""))):
            abort(403, "Open the whole address that the program printed. Its key is new at each start.")
        # For the same reason, the page of another port may send that cookie.
        if request.method not in ("GET", "HEAD") and not (request.is_json and _is_from_own_page()):
            abort(403, "Only the review page itself may change anything.")

    @app.after_request
    def protect(response: Response) -> Response:
        if is_key(request.args.get("key", "")):
            is_encrypted = request.headers.get("X-Forwarded-Proto") == "https"
            # Without a path, the browser keeps the cookie to the path under which a proxy serves the page.
            response.set_cookie(cookie, key, path=None, httponly=True, samesite="Strict", secure=is_encrypted)
        response.headers.update(_HEADERS)
        return response


def _is_from_own_page() -> bool:
    # Over HTTPS and on this computer the browser says so itself, whatever a proxy has done to the host.
    if "Sec-Fetch-Site" in request.headers:
        return request.headers["Sec-Fetch-Site"] in ("same-origin", "none")
    if "Origin" not in request.headers:
        return True  # no browser has sent this
    # The scheme is not compared, since a proxy may have added HTTPS. Another site cannot set either host.
    own_hosts = (request.host, request.headers.get("X-Forwarded-Host"))
    return urlsplit(request.headers["Origin"]).netloc in own_hosts
