"""Pages in the browser: `eegauth dashboard` and `live`."""

from typing import Any

import click

from .options import NO_BROWSER, PATTERN, RATE_AND_UNIT, eegauth, given, option, path

PORT = option("--port", "N", "Default: the first free one from 5006.", click.IntRange(0, 65535))


@eegauth.command
@click.argument("paths", nargs=-1, metavar="[STUDY|SWEEP|SCORE_FILE]...")
@PORT
@NO_BROWSER
@option(
    "--host",
    "NAME",
    "Serve a class under this machine's name or address: anyone who can reach it sees the scores. "
    "Default: this machine only.",
)
def dashboard(paths: tuple[str, ...], port: int | None, no_browser: bool, host: str | None) -> None:
    """Explore a study or a score file in the browser.

    Name studies, sweeps, score files, or folders of them: visitors can open nothing else. By
    default it shows the example study.
    """
    from eegauth_dashboard.server import serve

    serve(paths, port, host, not no_browser)


@eegauth.command
@option("--out", "FOLDER", "The class's folder. Default: eegauth-class.", path)
@option("--background", "FILE|muse", "Default: muse for a Muse, and else the class itself.")
@option("--enrol-seconds", "S", "Default: 90.", click.FloatRange(8, 600))
@option("--try-seconds", "S", "Default: 20.", click.FloatRange(1, 120))
@option("--stream-host", "NAME", "Also look for streams on this other machine.")
@option("--replay", "SOURCE", "Play these recordings, or 'simulated', as a headset.")
@PATTERN
@RATE_AND_UNIT
@option("--speed", "TIMES", "Of a replay. Default: 1.", click.FloatRange(1, 20))
@PORT
@NO_BROWSER
def live(port: int | None, no_browser: bool, **options: Any) -> None:
    """Enrol a class from a headset, and let it try to break in.

    It records from the headset's Lab Streaming Layer stream, on a page that only this machine can
    open. If no stream is found, simulated people are replayed.
    """
    from eegauth_dashboard.live.page.layout import serve
    from eegauth_dashboard.live.practical import Options

    serve(Options(**given(**options)), port, not no_browser)
