"""Work that is too slow for the server's own thread, where it would hold up the slider."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import panel as pn

from ..state import State, with_document

#: One for all browser tabs, so that they need no more memory than one does.
_WORKER = ThreadPoolExecutor(1)


class SlowWork:
    """Hands `show` the outcome of the latest job, and of no earlier one."""

    def __init__(self, state: State, show: Callable[[Any], None]) -> None:
        self._state = state
        self._show = show
        self.cancel()

    def start(self, job: Callable[[], Any]) -> None:
        """Without a server, as in a notebook, the job is done at once."""
        self._latest: object = job
        if pn.state.curdoc and pn.state.curdoc.session_context:
            # A change that is made while the browser is still connecting can be lost.
            pn.state.onload(lambda: pn.state.execute(partial(self._run, job)))
        else:
            self._show(job())

    def cancel(self) -> None:
        self._latest = None

    async def _run(self, job: Callable[[], Any]) -> None:
        def show() -> None:
            if job is self._latest:
                with self._state.closing_on_failure():
                    self._show(outcome.result())

        outcome = asyncio.wrap_future(_WORKER.submit(lambda: job is self._latest and job()))
        await asyncio.wait([outcome])
        with_document(show)
