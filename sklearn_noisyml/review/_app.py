"""The page's addresses."""

import io
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from ..project import theme_css, thumbnail
from . import _views
from ._admission import admit_only_with
from ._desk import Desk
from ._moment import Visitor
from ._search import Search
from ._status import status_of
from ._views import Reply

_PICTURE_SIZES = {"small": 320, "medium": 1400, "large": 4096}  # the most pixels of the longer side
# Python takes these from the registry on Windows, where they may be wrong.
_TYPES = {".js": "text/javascript", ".css": "text/css"}


def make_app(desk: Desk, key: str) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 1_000_000
    admit_only_with(app, key)
    app.register_blueprint(_questions(desk), url_prefix="/api")
    app.register_blueprint(_changes(desk), url_prefix="/api")

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("page.html")

    @app.get("/static/theme.css")
    def theme() -> Response:
        return Response(theme_css(), mimetype="text/css")

    @app.get("/files/<name>")
    def download(name: str) -> Response:
        content = desk.results.download(name)
        if content is None:
            abort(404, "Choose “Save results” first, and then one of the files that it lists.")
        return send_file(io.BytesIO(content), download_name=name, as_attachment=True)

    @app.after_request
    def set_type(response: Response) -> Response:
        suffix = Path(request.path).suffix
        if request.endpoint == "static" and response.status_code == 200 and suffix in _TYPES:
            response.mimetype = _TYPES[suffix]
        return response

    app.register_error_handler(ValueError, lambda error: _refusal(str(error), 422))
    app.register_error_handler(LookupError, lambda error: _refusal(str(error), 410))
    app.register_error_handler(OSError, lambda error: _refusal(_explained(error), 503))
    app.register_error_handler(HTTPException, lambda error: _refusal(error.description, error.code))
    return app


def _questions(desk: Desk) -> Blueprint:
    """The addresses that change nothing in the project."""
    api = Blueprint("questions", __name__)

    @api.get("/task")
    def task() -> Reply:
        return {"task": _views.task(desk.moment())}

    @api.get("/status")
    def status() -> Reply:
        history = desk.history_of(_visitor())
        return status_of(desk.moment(), desk.learning, history)

    @api.get("/next")
    def next_item() -> Reply:
        moment = desk.moment()
        return _views.question(moment, desk.turns.next_item(moment, _visitor().tab))

    @api.get("/next-check")
    def next_check() -> Reply:
        moment = desk.moment()
        return _views.question(moment, desk.turns.next_check(moment, _visitor().tab))

    @api.get("/grid")
    def grid() -> Reply:
        moment = desk.moment()
        return _views.grid(moment, desk.turns.next_grid(moment, _visitor().tab))

    @api.get("/items")
    def items() -> Reply:
        moment = desk.moment()
        rows = Search.from_query(request.args).rows(moment, _visitor().reviewer)
        return _views.found(moment, rows, request.args.get("start", 0, type=int))

    @api.get("/items/<key>")
    def item(key: str) -> Reply:
        moment = desk.moment()
        return _views.question(moment, moment.row_of(key))

    @api.get("/items/<key>/similar")
    def similar(key: str) -> Reply:
        moment = desk.moment()
        return _views.similar(moment, moment.row_of(key))

    @api.get("/items/<key>/pictures/<int:number>/<size>")
    def picture(key: str, number: int, size: str) -> Response:
        moment = desk.moment()
        if number >= len(moment.run.picture_columns) or size not in _PICTURE_SIZES:
            abort(404)
        path = moment.run.picture(moment.row_of(key), moment.run.picture_columns[number])
        return Response(thumbnail(path, _PICTURE_SIZES[size]), mimetype="image/jpeg")

    @api.get("/typical")
    def typical() -> Reply:
        return _views.typical(desk.moment(), request.args["name"], request.args.get("without"))

    @api.get("/trail")
    def trail() -> Reply:
        moment = desk.moment()
        return {"keys": moment.keys_of(moment.answered_by(_visitor().reviewer))}

    @api.get("/number")
    def number() -> Reply:
        moment = desk.moment()
        return {"stored": moment.shown(moment.read_answer(request.args["typed"]))}

    return api


def _changes(desk: Desk) -> Blueprint:
    api = Blueprint("changes", __name__)

    @api.post("/answers")
    def answers() -> Reply:
        return desk.answer(_visitor(), _field("request", str), _field("answers", dict))

    @api.post("/undo")
    def undo() -> Reply:
        return desk.undo(_visitor(), _field("request", str))

    @api.post("/redo")
    def redo() -> Reply:
        return desk.redo(_visitor(), _field("request", str))

    @api.post("/corrections")
    def corrections() -> Reply:
        desk.switch_corrections(_field("apply", bool))
        return {}

    @api.post("/guidance")
    def guidance() -> Reply:
        label = desk.moment().class_named(_field("name", str))
        desk.workspace.set_guidance(label, _field("text", str).strip())
        return {}

    @api.post("/results")
    def results() -> Reply:
        return desk.results.save()

    return api


def _visitor() -> Visitor:
    return Visitor(tab=request.args.get("tab", ""), reviewer=request.args.get("reviewer", "").strip())


def _field(name: str, kind: type) -> Any:
    value = request.json.get(name) if isinstance(request.json, dict) else None
    if not isinstance(value, kind):
        abort(400, f"Send an object whose {name!r} is of the type {kind.__name__}.")
    return value


def _refusal(reason: str, code: int) -> tuple[Reply | Response, int]:
    if not request.path.startswith("/api/"):
        return Response(reason, mimetype="text/plain"), code
    # After an error that nobody foresaw, the page must not claim that nothing was saved.
    return ({} if code == 500 else {"refusal": reason}), code


def _explained(error: OSError) -> str:
    if not error.strerror:
        return str(error)
    name = Path(error.filename).name if error.filename else "The file"
    return f"{name} cannot be used: {error.strerror}. If another program has it open, close it there."
