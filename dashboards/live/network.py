"""Keeps Lab Streaming Layer on this machine. Left alone, it searches the whole network."""

import configparser
import io
import os
import re

import pylsl

from eegauth_lib.datasets.io.xdf import holds_eeg
from eegauth_lib.errors import InputError

#: The source of every replay's outlet starts with this, so that none is taken for a headset.
REPLAY_SOURCE = "eegauth-replay-"
#: In liblsl's format. Its log is silenced, since the page tells of a stream's faults.
CONFINED = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
MachineAddresses = {127.0.0.1}
ListenAddress = 127.0.0.1
[lab]
KnownPeers = {127.0.0.1}
[log]
level = -3
"""


def confine(host: str | None = None) -> None:
    """Look for streams here, and on `host` if given. Only a process's first call counts.

    Ports and a session's name are kept from the file that LSLAPICFG names.
    """
    config = configparser.ConfigParser(interpolation=None, strict=False)
    config.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        config.read(os.environ.get("LSLAPICFG", []), encoding="utf-8")
    except (configparser.Error, UnicodeError) as error:
        raise InputError(f"LSLAPICFG names a file that cannot be read: {error}") from None
    for section in set(config.sections()) - {"ports", "lab"}:
        del config[section]
    config.read_string(CONFINED)
    if host:
        if not re.fullmatch(r"[A-Za-z0-9.-]+", host):
            raise InputError(
                f"{host!r} is no machine's name or address. Give one such as 192.0.2.7."
            )
        config["lab"]["KnownPeers"] = f"{{127.0.0.1, {host}}}"
    content = io.StringIO()
    config.write(content)
    pylsl.set_config_content(content.getvalue())


def find_headsets() -> dict[str, pylsl.StreamInfo]:
    """The streams of EEG that answer within a second, each under a name of its own."""
    found = [
        info
        for info in sorted(pylsl.resolve_streams(), key=pylsl.StreamInfo.source_id)
        if holds_eeg(info.name(), info.type(), info.channel_count(), info.nominal_srate())
        and info.channel_format() != pylsl.cf_string
        and not info.source_id().startswith(REPLAY_SOURCE)
    ]
    headsets = {}
    for number, info in enumerate(found, 1):
        name = f"{info.name()}, {info.channel_count()} channels"
        headsets[f"{name} ({number})" if len(found) > 1 else name] = info
    return headsets
