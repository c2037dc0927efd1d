"""Serving the dashboard: a page for each browser tab, on loopback unless told otherwise."""

import asyncio
import errno
import gc
import sys
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.settings import settings
from tornado.ioloop import IOLoop
from tornado.web import RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from eegauth_lib import InputError

from . import address
from .page import Dashboard
from .parts.components import column
from .sources import Catalogue
from .state import State

LOOPBACK_NAMES = ("localhost", "127.0.0.1")
DEFAULT_PORTS = range(5006, 5056)
PAGE = Path(__file__).with_name("page.html").read_text(encoding="utf-8")


def browser_tab(catalogue: Catalogue) -> pn.Template:
    """A dashboard that starts as the URL says, and keeps the URL up to date."""
    pn.extension("filedropper")
    return page_of(*dashboard_of(catalogue))


def dashboard_of(catalogue: Catalogue) -> tuple[Dashboard, pn.widgets.TextInput]:
    # Every server session has a location.
    state = address.from_query(catalogue, pn.state.location.search)  # type: ignore[union-attr]
    return Dashboard(state), address.history(state)


def page_of(*parts: Any) -> pn.Template:
    """A page that says so, and stops taking input, when its connection is lost."""
    return pn.Template(PAGE, items={"page": column(*parts, kind="")}, location=False)


def _send_promptly(handler: RequestHandler) -> None:
    """Bokeh writes a message in several small frames, which TCP would hold back for 40 ms.

    Tornado calls this once it has answered a request, and a websocket is open just after.
    """

    def without_delay() -> None:
        if isinstance(handler, WebSocketHandler) and handler.ws_connection:
            handler.set_nodelay(True)

    IOLoop.current().call_later(0.01, without_delay)


def _ignore_closed_tabs() -> None:
    """An update that was on its way to one would print a traceback."""

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if not isinstance(context.get("exception"), WebSocketClosedError):
            loop.default_exception_handler(context)

    asyncio.get_running_loop().set_exception_handler(handle)


def allow_both_loopback_names() -> None:
    """Left alone, `panel serve` refuses a page opened as 127.0.0.1. Chosen origins are kept."""
    chosen = settings.allowed_ws_origin() or any("--allow-websocket" in a for a in sys.orig_argv)
    name, _, port = str(pn.state.headers.get("Host")).partition(":")
    if name in LOOPBACK_NAMES and not chosen:
        settings.allowed_ws_origin = [f"{name}:{port or 80}" for name in LOOPBACK_NAMES]


def serve(
    paths: Sequence[str], port: int | None = None, host: str | None = None, browser: bool = True
) -> None:
    _warm_up(Catalogue(paths))
    listen({"/": lambda: browser_tab(Catalogue(paths))}, "dashboard", port, host, browser)


def listen(
    pages: Mapping[str, Callable[[], pn.Template]],
    name: str,
    port: int | None,
    host: str | None,
    browser: bool,
) -> None:
    """Serve until interrupted. Without a `port`, the first free one from 5006 is taken."""
    for candidate in [port] if port else DEFAULT_PORTS:
        try:
            server = pn.io.server.get_server(
                dict(pages),
                port=candidate,
                address=host or "127.0.0.1",
                websocket_origin=[
                    f"{origin}:{candidate}" for origin in ([host] if host else LOOPBACK_NAMES)
                ],
                title="eegauth",
                log_function=_send_promptly,
            )
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(
                    f"Cannot listen on {host or 'loopback'}, port {candidate}: {error.strerror}. "
                    "Check --host and --port."
                ) from error
    else:
        raise InputError(f"Port {candidate} is in use. Choose another with --port.")
    url = f"http://{host or '127.0.0.1'}:{candidate}/"
    print(f"The {name} is at {url} (Ctrl+C stops it)", flush=True)
    gc.freeze()  # or else every full collection walks all the libraries, in the middle of a drag
    gc.set_threshold(5_000)  # each frame leaves cycles, which a command would let pile up
    server.io_loop.add_callback(_ignore_closed_tabs)
    server.start()
    if browser:
        server.io_loop.add_callback(webbrowser.open, url)
    server.run_until_shutdown()


def _warm_up(catalogue: Catalogue) -> None:
    """Index the first scores before a visitor waits for them. If alone, they must open."""
    state = State(catalogue)
    if state.result is None and len(catalogue.names) == 1:
        raise InputError(state.problem)
    Dashboard(state).layout.get_root()
