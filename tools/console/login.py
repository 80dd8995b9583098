"""Logging in and out, and changing one's password."""

import threading

from flask import Blueprint, current_app, flash, g, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from werkzeug.exceptions import Forbidden, TooManyRequests

from edge.site.errors import SiteError
from edge.site.names import MAX_NAME_CHARACTERS, name_key
from edge.site.operators import acting_as, at_console
from tools.console.context import site

login = Blueprint("login", __name__)

_FROM_ADDRESS = parse("30 per minute")
_AT_NAME_FROM_ADDRESS = parse("5 per 5 minutes")
# Looser, so that one address can never lock an operator out of every other.
_AT_NAME = parse("25 per 5 minutes")


class Throttle:
    """Counts an attempt before it is judged, so that parallel guesses gain nothing."""

    def __init__(self) -> None:
        self._attempts = MovingWindowRateLimiter(MemoryStorage())
        self._lock = threading.Lock()

    def log_in(self, name: str, password: str) -> str | None:
        name = name[: 2 * MAX_NAME_CHARACTERS].replace("\0", " ")
        key, address = name_key(name), request.remote_addr or ""
        own = (_AT_NAME_FROM_ADDRESS, address, key), (_AT_NAME, "name", key)
        with self._lock:
            if not all(self._attempts.hit(*count) for count in ((_FROM_ADDRESS, address), *own)):
                raise TooManyRequests("Too many attempts. Wait five minutes.", retry_after=300)
        if secret := site().operators.log_in(name, password):
            self._attempts.clear(*own[0])
        return secret


def require_session() -> ResponseReturnValue | None:
    if (account := site().operators.in_session(session.get("secret", ""))) is None:
        return redirect("/login", 303)
    g.account, g.source = account, at_console(account.name)
    return None


@login.get("/login")
def form() -> str:
    return render_template("login.html", is_first=not site().operators.records())


@login.post("/login")
def log_in() -> ResponseReturnValue:
    if not (secret := _attempt(request.form["name"], request.form["password"])):
        return render_template("login.html", error="Wrong name or password."), 403
    session.clear()
    session["secret"] = secret
    return redirect("/", 303)


@login.post("/logout")
def log_out() -> ResponseReturnValue:
    site().operators.log_out(session.get("secret", ""))
    session.clear()
    return redirect("/login", 303)


@login.post("/password")
def change_password() -> ResponseReturnValue:
    if refusal := require_session():
        return refusal
    if request.form["new"] != request.form["again"]:
        raise SiteError("the two new passwords differ")
    if not (proof := _attempt(g.account.name, request.form["current"])):
        raise Forbidden("The current password is wrong.")
    site().operators.log_out(proof)
    with acting_as(g.source):
        site().operators.set_password(g.account.name, request.form["new"])
    session.clear()
    flash("Changed your password and ended all your sessions.", "good")
    return redirect("/login", 303)


def _attempt(name: str, password: str) -> str | None:
    throttle: Throttle = current_app.extensions["throttle"]
    return throttle.log_in(name, password)
