"""The page's addresses, and who may use them."""

import io
import secrets
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from ._desk import Desk

_PICTURE_SIZE = 1400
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
# Python takes these from the registry on Windows, where they may be wrong.
_TYPES = {".js": "text/javascript", ".css": "text/css"}


def make_app(desk: Desk, key: str) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 1_000_000
    _admit_only_with(app, key)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("page.html")

    @app.get("/api/next")
    def next_item() -> dict[str, Any]:
        return {"item": desk.next_item(request.args.get("tab", ""))}

    @app.get("/api/items/<item>")
    def item(item: str) -> dict[str, Any]:
        return {"item": desk.item(item)}

    @app.get("/api/items/<item>/pictures/<int:number>")
    def picture(item: str, number: int) -> Response:
        return Response(desk.picture(item, number, _PICTURE_SIZE), mimetype="image/jpeg")

    @app.post("/api/items/<item>/answer")
    def answer(item: str) -> dict[str, Any]:
        typed = request.json.get("answer") if isinstance(request.json, dict) else None
        if not isinstance(typed, str | list):
            abort(400, "Send an object whose 'answer' is a text or a list of tags.")
        return {"before": desk.answer(item, typed)}

    @app.get("/api/answers")
    def answers() -> dict[str, Any]:
        return {"answers": desk.answered()}

    @app.get("/api/status")
    def status() -> dict[str, Any]:
        desk.keep_reserved(request.args.get("tab", ""))
        return desk.status()

    @app.post("/api/export")
    def export() -> dict[str, Any]:
        written = {name: path.name for name, path in desk.export().items()}
        return {"folder": str(desk.folder), "files": written, "cleaning": desk.cleaning()}

    @app.get("/files/<name>")
    def download(name: str) -> Response:
        content = desk.files().get(name) or abort(404)
        return send_file(io.BytesIO(content), download_name=name, as_attachment=True)

    for kind, code in ((ValueError, 422), (LookupError, 410), (OSError, 503)):
        app.register_error_handler(kind, lambda error, code=code: ({"error": _explained(error)}, code))
    app.register_error_handler(HTTPException, _refusal)
    return app


def _admit_only_with(app: Flask, key: str) -> None:
    # A browser shares its cookies among all the ports of a host, so each server names its own.
    cookie = f"review-{secrets.token_hex(4)}"

    def is_key(text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), key.encode())

    @app.before_request
    def admit() -> None:
        if not (is_key(request.args.get("key", "")) or is_key(request.cookies.get(cookie, ""))):
            abort(403, "Open the whole address that the command printed. Its key is new at each start.")
        # For the same reason, the page of another port may send that cookie.
        own = request.host_url.rstrip("/")
        is_foreign = request.headers.get("Origin", own) != own or request.headers.get(
            "Sec-Fetch-Site", "none"
        ) not in ("none", "same-origin")
        if request.method not in ("GET", "HEAD") and (is_foreign or not request.is_json):
            abort(403, "Only the review page itself may change anything.")

    @app.after_request
    def protect(response: Response) -> Response:
        if is_key(request.args.get("key", "")):
            response.set_cookie(cookie, key, httponly=True, samesite="Strict")
        if (
            request.endpoint == "static"
            and response.status_code == 200
            and (suffix := Path(request.path).suffix) in _TYPES
        ):
            response.mimetype = _TYPES[suffix]
        response.headers.update(_HEADERS)
        return response


def _refusal(error: HTTPException) -> tuple[Any, int]:
    if request.path.startswith("/api/"):
        return {"error": error.description}, error.code or 500
    return Response(str(error.description), mimetype="text/plain"), error.code or 500


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        name = Path(error.filename).name if error.filename else "The file"
        return f"{name} cannot be used: {error.strerror}. If another program has it open, close it there."
    return str(error)
