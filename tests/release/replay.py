"""What the recording and the test share: setting an installation's clock, sending requests and comparing replies."""

import math
import os
import tarfile
import time
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

CLOCK = str(Path(__file__).with_name("clock"))


def set_clock(installation, moment):
    """Processes started from now on share a clock that ticks on from this moment."""
    paths = [path for path in installation.env.get("PYTHONPATH", "").split(os.pathsep) if path not in ("", CLOCK)]
    installation.env["PYTHONPATH"] = os.pathsep.join([CLOCK, *paths])
    installation.env["CLOCK_SHIFT_SECONDS"] = str(datetime.fromisoformat(moment).timestamp() - time.time())


def unpack_folder(release, home):
    """The data folder as the release left it. Its models are megabytes, so only the backup holds those files."""
    with tarfile.open(release / "folder.tar.xz") as archive:
        archive.extractall(home, filter="data")
    with ZipFile(release / "backup.zip") as backup:
        for name in backup.namelist():
            if name.startswith("files/models/"):
                path = home / name.removeprefix("files/")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(backup.read(name))


def ask(client, request):
    """The reply to `{"path": ...}`, which is a POST if it has a `body`."""
    url = client.base_url.join(request["path"])
    response = client.request("POST" if "body" in request else "GET", url, json=request.get("body"))
    assert response.is_success, f"{request} gave {response.status_code}: {response.text[:500]}"
    reply = response.json()
    assert not reply.get("errors"), f"{request} gave {reply['errors']}"
    if request["path"] == "sources":
        # By name, since later releases add sources of their own.
        return {source["name"]: source for source in reply["results"]}
    return reply


def differences(recorded, reply, tolerance, where="reply"):
    """A line for each recorded value that the reply has lost or changed. It may gain fields."""
    if isinstance(recorded, dict) and isinstance(reply, dict):
        for name, value in recorded.items():
            if name in reply:
                yield from differences(value, reply[name], tolerance, f"{where}.{name}")
            else:
                yield f"{where}.{name}: was {value!r}, is missing"
    elif isinstance(recorded, list) and isinstance(reply, list):
        if len(recorded) != len(reply):
            yield f"{where}: had {len(recorded)} items, has {len(reply)}"
        for index, (old, new) in enumerate(zip(recorded, reply, strict=False)):
            yield from differences(old, new, tolerance, f"{where}[{index}]")
    elif not _same(recorded, reply, tolerance):
        yield f"{where}: was {recorded!r}, is {reply!r}"


def _same(old, new, tolerance):
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance)
    return type(old) is type(new) and old == new
