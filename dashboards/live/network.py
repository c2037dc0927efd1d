"""Keeps Lab Streaming Layer on this machine. Left alone, it searches the whole network."""

from __future__ import annotations

import configparser
import io
import os
import re

from eegauth_lib.datasets.io.xdf import holds_eeg
from eegauth_lib.errors import InputError

try:
    import pylsl
except RuntimeError:  # its wheel has no liblsl on Arm Linux, or on an old one
    pylsl = None

NO_LIBLSL = (
    "Only dropped files work here: for a headset or a replay, install liblsl 1.17.7 or later from "
    "github.com/sccn/liblsl/releases, and set PYLSL_LIB to the library's file."
)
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


def confine(host: str | None = None) -> bool:
    """Look for streams here, and on `host` if given. Only a process's first call counts.

    Ports and a session's name are kept from the file that LSLAPICFG names. False if there is no
    liblsl, or one too old to be confined.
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
    try:
        pylsl.set_config_content(content.getvalue())
    except (AttributeError, NotImplementedError):
        return False
    return True


def sort_streams(
    seen: list[pylsl.StreamInfo],
) -> tuple[dict[str, pylsl.StreamInfo], dict[str, str]]:
    """The headsets, and why each other stream is none. A name outlasts its stream's restart."""
    headsets = {}
    unused = {}
    for info in sorted(seen, key=lambda info: info.created_at()):  # an ended one lingers
        if info.source_id().startswith(REPLAY_SOURCE):
            continue
        name = f"{info.name()}, {info.channel_count()} channels"
        if info.channel_format() == pylsl.cf_string:
            unused[name] = "It carries text, such as markers."
        elif holds_eeg(info.name(), info.type(), info.channel_count(), info.nominal_srate()):
            headsets[f"{name} ({info.source_id() or info.hostname()})"] = info
        elif info.type().upper() == "EEG":
            unused[name] = "It is not OpenBCI's raw EEG. Have its GUI send the raw time series."
        else:
            unused[name] = f"Its type is {info.type()!r}. If it is EEG, send it with the type EEG."
    return headsets, unused
