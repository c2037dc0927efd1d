"""Keeps Lab Streaming Layer on this machine. Left alone, it searches the whole network."""

import configparser
import io
import os
import re

import pylsl

from eegauth_lib.datasets.io.xdf import holds_eeg
from eegauth_lib.errors import InputError

LOOPBACK = "127.0.0.1"
#: The source of every replay's outlet starts with this, so that none is taken for a headset.
REPLAY_SOURCE = "eegauth-replay-"


def confine(host: str | None = None) -> None:
    """Look for streams here, and on `host` if given. Only a process's first call counts.

    Ports and a session's name are kept from the file that LSLAPICFG names.
    """
    if host and not re.fullmatch(r"[A-Za-z0-9.-]+", host):
        raise InputError(f"{host!r} is no machine's name or address. Give one such as 192.0.2.7.")
    own, config = _parser(), _parser()
    try:
        own.read(os.environ.get("LSLAPICFG", []), encoding="utf-8")
    except (configparser.Error, UnicodeError) as error:
        raise InputError(f"LSLAPICFG names a file that cannot be read: {error}") from None
    config.read_dict({name: own[name] for name in ("ports", "lab") if name in own})
    config.read_dict(
        {
            "ports": {"IPv6": "disable"},
            "multicast": {
                "ResolveScope": "machine",
                "MachineAddresses": f"{{{LOOPBACK}}}",
                "ListenAddress": LOOPBACK,
            },
            "lab": {"KnownPeers": f"{{{', '.join(filter(None, (LOOPBACK, host)))}}}"},
            "log": {"level": "-3"},  # the page tells of a stream's faults
        }
    )
    config.write(content := io.StringIO())
    pylsl.set_config_content(content.getvalue())


def find_headsets(seconds: float = 1.0) -> list[pylsl.StreamInfo]:
    """The streams of EEG that answer in that time."""
    return [
        info
        for info in pylsl.resolve_streams(seconds)
        if holds_eeg(info.name(), info.type(), info.channel_count(), info.nominal_srate())
        and info.channel_format() != pylsl.cf_string
        and not info.source_id().startswith(REPLAY_SOURCE)
    ]


def _parser() -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    return parser
