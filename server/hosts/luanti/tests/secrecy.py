"""What the trials about the state folder need round them, and the search for leaked secrets."""

import re
import shutil
import stat
from http.client import HTTPConnection
from pathlib import Path

from rig import ROOT, Failure, Rig

STORED = ROOT / "server/tests/state/format-1"
# A ticket in a join URL, a token, or the start of the file that holds the key.
SECRET = re.compile(rb"npcgrid://\S+/[0-9a-f]{32}|npcgrid1_[0-9a-f]|npcgrid identity format")
DASHBOARD = re.compile(r"the dashboard is on port (\d+), and its token in (.+)")


def store_in_world(rig: Rig) -> None:
    """Gives the world a state folder of its own, and the trial a URL that was minted from it."""
    folder = rig.world / "npcgrid-state"
    shutil.copytree(STORED, folder, ignore=shutil.ignore_patterns("urls.txt"))
    folder.chmod(0o700)
    url, file = (STORED / "urls.txt").read_text().split()[0], rig.home / "stored.url"
    file.write_text(url.replace("play.example:7000", rig.settings["npcgrid_listen"]))
    rig.settings["trial_stored_url"] = str(file)


def rename_world(rig: Rig) -> None:
    rig.world = rig.world.rename(rig.world.with_name("renamed"))


def forge_state(rig: Rig) -> None:
    """Gives the spy a key and tickets to copy."""
    shutil.copytree(STORED, rig.world / "forged")


def expect_last_url(rig: Rig) -> None:
    """An invitation that was under way at the shutdown has its file all the same."""
    if not any((rig.state / "invitations").glob("last-*.url")):
        raise Failure("a join URL was lost at the shutdown")


def check_text(text: str, place: str) -> None:
    if SECRET.search(text.encode()):
        raise Failure(f"a secret leaks into {place}")


def check_dashboard(line: str) -> bool:
    """If a line of the log announces the dashboard, tries it with and without its token."""
    if not (match := DASHBOARD.search(line)):
        return False

    def status(headers: dict[str, str]) -> int:
        connection = HTTPConnection("127.0.0.1", int(match[1]), timeout=60)
        connection.request("GET", "/metrics", headers=headers)
        return connection.getresponse().status

    if status({}) != 401:
        raise Failure("the dashboard leaks to anyone")
    if status({"Authorization": f"Bearer {Path(match[2]).read_text().strip()}"}) != 200:
        raise Failure("the dashboard refuses its token")
    return True


def check_files(rig: Rig) -> None:
    """No secret is in the world, which has all that was said in chat, or open to other users."""
    for path in rig.world.rglob("*"):
        is_ours = path.relative_to(rig.world).parts[0] in ("worldmods", "forged")
        if not is_ours and path.is_file() and SECRET.search(path.read_bytes()):
            raise Failure(f"a secret leaks into the world's {path.name}")
    for path in (rig.home / ".minetest/npcgrid-state").rglob("*"):
        if stat.S_IMODE(path.stat().st_mode) & 0o077:
            raise Failure(f"other users may open {path}")
