"""Each request of the page, as one call into the workspace. No path comes from a request."""

from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from fadm.support.errors import ImageError, InputError
from fadm.workflows.review.labelling import Labelling
from fadm.workflows.review.labels import Answer
from fadm.workflows.review.measuring import Measuring
from fadm.workflows.review.strokes import Stroke
from fadm.workflows.review.workspace import REPORT, Workspace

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
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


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

    @routes.get("/overview")
    def overview() -> Json:
        return labelling.overview(request.args.get("chosen", type=int))

    @routes.get("/pile/<kind>")
    def pile(kind: str) -> Json:
        return labelling.pile(kind, request.args.get("class", ""), _start())

    @routes.get("/photos/<int:number>/<size>.jpg")
    def picture(number: int, size: str) -> Response:
        return _jpeg(labelling.photos.picture(number, size))

    @routes.put("/photos/<int:number>/answer")
    def answer(number: int) -> Json:
        labels.give(number, _answer("answer"), _answer("was"))
        return {}

    @routes.post("/classes/add")
    def add() -> Json:
        return {"name": labels.add_class(_field("name", str))}

    @routes.post("/classes/rename")
    def rename() -> Json:
        return {"name": labels.rename_class(_field("name", str), _field("to", str))}

    @routes.post("/classes/remove")
    def remove() -> Json:
        labels.remove_class(_field("name", str))
        return {}

    return routes


def _measuring(measuring: Measuring) -> Blueprint:
    routes = Blueprint("measure", __name__)
    routes.get("/photos/<int:number>/overlay")(measuring.overlay)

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
        offered = {own: workspace.out.absolute() / own for own in jobs[name].files()}
        path = offered.get(wanted) or abort(404)
        response = send_file(path, as_attachment=wanted != REPORT, conditional=False)
        response.headers["Content-Security-Policy"] = _REPORT_POLICY
        return response

    return routes


def _field(name: str, kind: Any, within: object = None) -> Any:
    """One value of the request's JSON, or of an object `within` it."""
    values = request.get_json() if within is None else within
    if not isinstance(values, dict) or not isinstance(values.get(name), kind):
        raise InputError(f"The request has no usable {name!r}.")
    return values[name]


def _answer(name: str) -> Answer:
    cells = _field(name, dict)
    return Answer(_field("label", str, cells), _field("picked", str, cells))


def _points() -> list[list[float]]:
    points = _field("points", list)
    for point in points:
        if not isinstance(point, list) or not all(isinstance(at, int | float) for at in point):
            raise InputError("The request has no usable 'points'.")
    return points


def _start() -> int:
    return request.args.get("start", 0, type=int)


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
