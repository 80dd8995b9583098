"""The console's pages."""

from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFProtect
from werkzeug.exceptions import BadRequest

from edge.site.names import name_key
from hal.errors import StridegateError
from tools.console import operations, uploads
from tools.console.api import as_json
from tools.console.chart import chart
from tools.console.context import site
from tools.console.dispatch import OPERATIONS, filled, perform, require_administrator
from tools.console.health import door_health, door_names
from tools.console.login import require_session

pages = Blueprint("pages", __name__)
csrf = CSRFProtect()

_LONGEST_FLASH = 400  # characters; it travels in the cookie


@pages.before_request
def _guard() -> ResponseReturnValue | None:
    """In this order, so that only an administrator can make the console take in a large body."""
    if refusal := require_session():
        return refusal
    if request.endpoint == "pages.enrol":
        require_administrator()
        request.max_content_length = uploads.MOST_BYTES
    csrf.protect()
    return None


@pages.get("/")
def live() -> str:
    alarms = operations.alarms()
    return render_template(
        "live.html",
        alarms=alarms,
        doors=door_health(alarms),
        people=site().directory.count(),
        page=operations.log(limit=25),
        disputes=operations.log(reason="not_me", limit=3).entries,
    )


@pages.get("/doors")
def doors() -> str:
    health = operations.doors()
    unplaced = [u for u in operations.units() if u.seen_at and not u.door]
    return render_template("doors.html", doors=health, unplaced=unplaced)


@pages.get("/door")
def door() -> ResponseReturnValue:
    key, health = name_key(request.args["door"]), operations.doors()
    if (found := next((door for door in health if name_key(door.door) == key), None)) is None:
        return redirect(url_for(".doors"))
    rights = [g for group in operations.groups() for g in group.grants if g.door == found.door]
    page = operations.log(door=found.door, limit=15)
    names = [door.door for door in health]
    return render_template("door.html", door=found, rights=rights, page=page, doors=names)


@pages.get("/people")
def people() -> str:
    return render_template("people.html", page=_asked("people"))


@pages.get("/person")
def person() -> str:
    record = site().people.record(request.args["person"])
    page = operations.log(person=record.person, limit=10) if record.enrolled_at else None
    groups = [group.group for group in operations.groups()]
    return render_template(
        "person.html", record=record, page=page, groups=groups, doors=door_names()
    )


@pages.get("/groups")
def groups() -> str:
    return render_template("groups.html", groups=operations.groups())


@pages.get("/group")
def group() -> ResponseReturnValue:
    key = name_key(request.args["group"])
    if (found := next((g for g in operations.groups() if name_key(g.group) == key), None)) is None:
        return redirect(url_for(".groups"))
    return render_template("group.html", group=found, page=_asked("people"), doors=door_names())


@pages.route("/enrol", methods=["GET", "POST"])
def enrol() -> ResponseReturnValue:
    shown: dict[str, Any] = {"doors": door_names(), "limits": uploads}
    if request.method == "POST":
        given = filled(request.form)
        try:
            if given.pop("way", None) == "door":
                opened = perform("POST", "enrolments/open", given)
                return redirect(url_for(".enrolment", id=opened.id), 303)
            given.pop("door", None)
            shown["outcomes"] = perform("POST", "enrolments/upload", given)
        except (StridegateError, BadRequest) as error:
            return render_template("enrol.html", error=_said(error), **shown), 400
    return render_template("enrol.html", **shown)


@pages.get("/enrolment")
def enrolment() -> str:
    return render_template("enrolment.html", enrolment=_asked("enrolments/show"))


@pages.route("/erase", methods=["GET", "POST"])
def erase() -> ResponseReturnValue:
    require_administrator()
    if request.method != "POST":
        return render_template("erase.html", record=site().people.record(request.args["person"]))
    given = {**filled(request.form), "wait": False}  # the next page follows the units
    erased = perform("POST", "people/forget", given).erasure
    flash(f"Erased for good, with {erased.samples} stored samples.", "good")
    if erased.calibrations_removed:
        flash("A calibration fitted on them went too. Run `stridegate calibrate` again.", "warn")
    return redirect(url_for(".erasures"), 303)


@pages.get("/erasures")
def erasures() -> str:
    return render_template("erasures.html", units=[u for u in operations.units() if u.in_use])


@pages.get("/log")
def log() -> ResponseReturnValue:
    try:
        return render_template("log.html", page=_asked("log"), doors=door_names())
    except (StridegateError, BadRequest) as error:
        return render_template("log.html", error=_said(error), doors=door_names()), 400


@pages.get("/log/export")
def export_log() -> ResponseReturnValue:
    return as_json(_asked("log/export"))


@pages.post("/person/export")
def export_person() -> ResponseReturnValue:
    response = as_json(perform("POST", "people/export", filled(request.form)))
    response.headers["Content-Disposition"] = "attachment; filename=person.json"
    return response


@pages.get("/accuracy")
def accuracy() -> str:
    return render_template("accuracy.html", measured=operations.curves(), chart=chart)


@pages.get("/account")
def account() -> str:
    return render_template("account.html")


@pages.post("/do/<path:name>")
def do(name: str) -> ResponseReturnValue:
    """Performs a form, and goes back to the page that it was on."""
    try:
        result = perform("POST", name, filled(request.form))
    except (StridegateError, BadRequest) as error:
        flash(_said(error)[:_LONGEST_FLASH], "bad")
    else:
        flash(OPERATIONS[name].done or "Done.", "good")
        if name == "people/add":
            return redirect(url_for(".person", **result), 303)
    back = urlsplit(request.referrer or "/")
    page = f"/{back.path[1:]}" if back.path[1:].isalpha() else "/"
    return redirect(f"{page}?{back.query}".rstrip("?"), 303)


def _asked(name: str) -> Any:
    return perform("GET", name, filled(request.args))


def _said(error: StridegateError | BadRequest) -> str:
    return str(error.description if isinstance(error, BadRequest) else error)
