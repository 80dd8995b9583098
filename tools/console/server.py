"""The console's process."""

import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, cast

import uvicorn
from a2wsgi import WSGIMiddleware
from cryptography import x509

from edge.site.store import Site
from tools.console.app import create_app
from tools.console.isolation import end_with_parent
from tools.console.launch import Listener
from tools.console.reading import Reading

_THREADS = 16


def serve(
    listener: Listener, folder: Path, matcher: Connection, false_accept_rate: float | None
) -> None:
    end_with_parent()
    turn = threading.Lock()

    def reading() -> Reading:
        with turn:
            matcher.send(None)
            return cast(Reading, matcher.recv())

    tls = listener.tls
    with Site(folder) as site:
        app = create_app(site, reading, false_accept_rate, tls and _names(tls.certificate))
        for name in app.jinja_env.list_templates():
            app.jinja_env.get_template(name)

        def wsgi(environ: Any, respond: Any) -> Any:
            # The adapter ends the stream, but does not say so; chunked bodies would read as empty.
            return app(environ | {"wsgi.input_terminated": True}, respond)

        config = uvicorn.Config(
            WSGIMiddleware(wsgi, workers=_THREADS),
            ssl_certfile=tls and tls.certificate,
            ssl_keyfile=tls and tls.key,
            log_level="error",
            access_log=False,  # addresses hold people's names
            proxy_headers=False,  # a client must not choose the address that is throttled
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([listener.socket])


def _names(certificate: Path) -> list[str]:
    own = x509.load_pem_x509_certificates(certificate.read_bytes())[0]
    values = (extension.value for extension in own.extensions)
    lists = (value for value in values if isinstance(value, x509.SubjectAlternativeName))
    return [name for names in lists for name in names.get_values_for_type(x509.DNSName)]
