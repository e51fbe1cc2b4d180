"""Each request of the page, as one call into the workspace. No path comes from a request."""

import io
from pathlib import Path
from types import NoneType
from typing import Any

from flask import Blueprint, Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from fadm.support.errors import ImageError, InputError
from fadm.workflows.review.downloads import as_workbook, table_file
from fadm.workflows.review.jobs import REPORT
from fadm.workflows.review.labelling import Labelling
from fadm.workflows.review.labels import Answer, Change
from fadm.workflows.review.measuring import Measuring
from fadm.workflows.review.options import NUMBERS, TEXTS
from fadm.workflows.review.photos import PAGE
from fadm.workflows.review.strokes import Stroke
from fadm.workflows.review.workspace import Workspace

Json = dict[str, Any]
_STATIC = Path(__file__).with_name("static")
_REPORT_STYLE = Path(__file__).parents[1] / "report" / "templates" / "page.css"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Windows takes these from its registry, where a script may be plain text, and would not run."""
_LARGEST_REQUEST = 2**21
_PAGE_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_REPORT_POLICY = "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'"


def make_app(workspace: Workspace) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.register_blueprint(_page(workspace))
    app.register_blueprint(_labelling(workspace.labelling), url_prefix="/label")
    app.register_blueprint(_measuring(workspace.measuring), url_prefix="/measure")
    app.register_blueprint(_results(workspace), url_prefix="/results")
    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(ImageError, lambda error: ({"error": error.cause}, 422))
    app.register_error_handler(OSError, lambda error: ({"error": str(error)}, 500))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    app.after_request(_with_headers)
    return app


def _page(workspace: Workspace) -> Blueprint:
    routes = Blueprint("page", __name__)
    files = {file.name: file for file in (*_STATIC.iterdir(), _REPORT_STYLE)}

    @routes.get("/")
    def page() -> Response:
        return Response(files["index.html"].read_bytes(), mimetype="text/html")

    @routes.get("/static/<name>")
    def static(name: str) -> Response:
        file = files.get(name) or abort(404)
        return Response(file.read_bytes(), mimetype=_TYPES.get(file.suffix, "text/plain"))

    @routes.get("/about")
    def about() -> Json:
        return {
            "name": workspace.name,
            "photos": len(workspace.labelling.photos),
            "out": str(workspace.out.absolute()),
            "model": workspace.model and workspace.model.name,
            "hasUnusedLabels": workspace.has_unused_labels,
        }

    return routes


def _labelling(labelling: Labelling) -> Blueprint:
    routes, labels = Blueprint("label", __name__), labelling.labels
    routes.get("/next")(labelling.next_pick)

    @routes.get("/overview")
    def overview() -> Json:
        return labelling.overview(request.args.getlist("shown", type=int))

    @routes.get("/pile/<kind>")
    def pile(kind: str) -> Json:
        name, text = request.args.get("class", ""), request.args.get("name", "")
        return labelling.pile(kind, name, text, _start(), request.args.get("size", PAGE, type=int))

    @routes.get("/photos/<int:number>/<size>.jpg")
    def picture(number: int, size: str) -> Response:
        return _jpeg(labelling.photos.picture(number, size))

    @routes.get("/answers.<any(csv, xlsx):suffix>")
    def table(suffix: str) -> Response:
        return _download(table_file(labelling.table(), f".{suffix}"), f"answers.{suffix}")

    @routes.put("/answers")
    def give() -> Json:
        changes = {
            _field("number", int, one): Change(_answer("answer", one), _answer("was", one))
            for one in _items("changes", dict)
        }
        return {"edit": labels.give(changes)}

    @routes.post("/classes")
    def add() -> Json:
        return {"edit": labels.add_class(_field("name", str))}

    @routes.patch("/classes")
    def edit() -> Json:
        return {"edit": labels.edit_classes(_names("renamed"), _names("merged"))}

    @routes.delete("/edits/<int:edit>")
    def undo(edit: int) -> Json:
        return {"edit": labels.undo(edit)}

    return routes


def _measuring(measuring: Measuring) -> Blueprint:
    routes = Blueprint("measure", __name__)
    routes.get("/photos/<int:number>/overlay")(measuring.overlay)
    routes.get("/options")(measuring.options.form)

    @routes.get("/strip")
    def strip() -> Json:
        if "survey" in request.args:
            measuring.survey()
        return measuring.strip("painted" in request.args, request.args.get("name", ""), _start())

    @routes.get("/photos/<int:number>/small.jpg")
    def thumbnail(number: int) -> Response:
        return _jpeg(measuring.photos.picture(number, "small"))

    @routes.get("/photos/<int:number>/measured.jpg")
    def picture(number: int) -> Response:
        return _jpeg(measuring.picture(number))

    @routes.get("/photos/<int:number>/strokes.png")
    def strokes(number: int) -> Response:
        png = measuring.strokes.png(number)
        return Response(png, 200 if png else 204, mimetype="image/png")

    @routes.put("/photos/<int:number>/strokes/<name>")
    def paint(number: int, name: str) -> Json:
        stroke = Stroke(name, _field("brush", str), _field("width", int | float), _points())
        measuring.paint(number, stroke)
        return {}

    @routes.delete("/photos/<int:number>/strokes/<name>")
    def undo(number: int, name: str) -> Json:
        measuring.undo(number, name)
        return {}

    @routes.put("/photos/<int:number>/accepted")
    def accept(number: int) -> Json:
        measuring.accept(number, _items("areas", int))
        return {}

    @routes.patch("/options")
    def change() -> Json:
        kinds = dict.fromkeys(NUMBERS, int | float | None) | dict.fromkeys(TEXTS, str | None)
        values = _field("options", dict)
        measuring.options.change(
            {name: _field(name, kinds.get(name, NoneType), values) for name in values}
        )
        return {}

    return routes


def _results(workspace: Workspace) -> Blueprint:
    routes, jobs = Blueprint("results", __name__), workspace.jobs
    job_name = f"<any({', '.join(jobs)}):name>"

    @routes.get(f"/{job_name}")
    def status(name: str) -> Json:
        return jobs[name].status()

    @routes.post(f"/{job_name}/start")
    def start(name: str) -> Json:
        jobs[name].task.start()
        return {}

    @routes.post(f"/{job_name}/cancel")
    def cancel(name: str) -> Json:
        jobs[name].task.cancel()
        return {}

    @routes.get(f"/{job_name}/files/<path:wanted>")
    def file(name: str, wanted: str) -> Response:
        path = jobs[name].file(wanted) or abort(404)
        if path.suffix == ".csv" and "excel" in request.args:
            return _download(as_workbook(path), f"{path.stem}.xlsx")
        is_shown = wanted == REPORT or path.suffix in (".jpg", ".png")
        response = send_file(path, as_attachment=not is_shown, conditional=False)
        response.headers["Content-Security-Policy"] = _REPORT_POLICY
        return response

    return routes


def _field(name: str, kind: Any, within: object = None) -> Any:
    """One value of the request's JSON, or of an object `within` it."""
    values = request.get_json() if within is None else within
    if not isinstance(values, dict) or not isinstance(values.get(name), kind):
        raise InputError(f"The request has no usable {name!r}.")
    return values[name]


def _items(name: str, kind: Any) -> list[Any]:
    return [_field(name, kind, {name: item}) for item in _field(name, list)]


def _names(name: str) -> dict[str, str]:
    names = _field(name, dict)
    return {old: _field(old, str, names) for old in names}


def _answer(name: str, change: Json) -> Answer:
    cells = _field(name, dict, change)
    return Answer(_field("label", str, cells), _field("picked", str, cells))


def _points() -> list[list[float]]:
    points = _items("points", list)
    return [[_field("points", int | float, {"points": at}) for at in point] for point in points]


def _start() -> int:
    return request.args.get("start", 0, type=int)


def _download(content: bytes, name: str) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _jpeg(content: bytes) -> Response:
    """A browser may keep it, as the token in its address is new at each start."""
    return Response(
        content, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=3600"}
    )


def _with_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _PAGE_POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response
