"""The Flask application, and the guards that every request passes."""

import ipaddress
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatchcase
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from flask import Flask, Response, current_app, g, render_template, request
from sqlalchemy.exc import DBAPIError
from werkzeug.exceptions import BadRequest, HTTPException

from edge.site.errors import NotFoundError
from edge.site.incidents import DISPUTABLE
from edge.site.store import Site
from hal.errors import StridegateError
from tools.console import uploads
from tools.console.api import api, as_json
from tools.console.background import CurveCache, DoorEnrolments
from tools.console.context import Console
from tools.console.login import Throttle, login
from tools.console.metrics import metrics
from tools.console.pages import csrf, pages
from tools.console.reading import Reading
from tools.output import NEEDS_IN_WORDS, counted

MOST_BODY_BYTES = 200_000  # but for uploads

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

login.before_request(csrf.protect)


def create_app(
    site: Site,
    matcher: Callable[[], Reading],
    false_accept_rate: float | None = None,
    certified_names: Sequence[str] | None = None,
) -> Flask:
    """`certified_names` are the host names in the TLS certificate; None without TLS."""
    app, is_secure = Flask(__name__), certified_names is not None
    app.request_class = uploads.Request
    app.config.update(
        SECRET_KEY=secrets.token_bytes(),
        SESSION_COOKIE_NAME="__Host-stridegate" if is_secure else "stridegate",
        SESSION_COOKIE_SAMESITE="Strict",
        SESSION_COOKIE_SECURE=is_secure,
        MAX_CONTENT_LENGTH=MOST_BODY_BYTES,
        MAX_FORM_PARTS=2 * uploads.MOST_FILES,
        WTF_CSRF_CHECK_DEFAULT=False,  # each blueprint with cookies checks it
        WTF_CSRF_TIME_LIMIT=None,  # it ends with the session
    )
    app.extensions["console"] = Console(
        site, matcher, DoorEnrolments(site), CurveCache(site, false_accept_rate)
    )
    app.extensions["throttle"] = Throttle()
    csrf.init_app(app)
    for blueprint in (login, pages, api, metrics):
        app.register_blueprint(blueprint)

    @app.before_request
    def refuse_other_names() -> None:
        """A hostile page can point its own name at this address, but cannot choose the header."""
        if not _is_own(request.host, certified_names or ()):
            raise BadRequest("The console does not answer to that host name.")
        if "\0" in "".join(request.args.values()):
            raise BadRequest("Text cannot hold a NUL character.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.template_filter()
    def local(moment: datetime, form: str = "%Y-%m-%d %H:%M:%S") -> str:
        if "zone" not in g:
            g.zone = ZoneInfo(site.settings().time_zone)
        return moment.astimezone(g.zone).strftime(form)

    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(StridegateError, _refusal)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters["words"] = lambda code: code.replace("_", " ")
    app.jinja_env.globals.update(counted=counted, DISPUTABLE=DISPUTABLE, NEEDS=NEEDS_IN_WORDS)
    return app


def _is_own(host: str, certified_names: Sequence[str]) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        if any(fnmatchcase(name, own.lower()) for own in ("localhost", *certified_names)):
            return True
        return ipaddress.ip_address(name) is not None
    return False


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, text, headers = error.code or 500, error.description, error.get_headers()
        if status == 413:
            text = f"A request holds at most {request.max_content_length:,} bytes and "
            text += f"{uploads.MOST_FILES} files."
    elif isinstance(error.__cause__, DBAPIError):
        current_app.logger.warning("%s", error)  # names a host or a file, so not for visitors
        status, text, headers = 503, "The site's database cannot be used just now.", []
    else:
        status, text, headers = 404 if isinstance(error, NotFoundError) else 400, str(error), []
    if request.path.startswith(("/api/", "/metrics")):
        response = as_json({"error": text}, status)
    else:
        response = Response(render_template("refusal.html", error=text), status)
    response.headers.extend(header for header in headers if header[0] != "Content-Type")
    return response
