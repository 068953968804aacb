"""A throw-away Luanti world on loopback, and the processes round it."""

import fcntl
import os
import queue
import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Self

HOST = Path(__file__).resolve().parent.parent
ROOT = HOST.parents[2]
SERVERS = ["/usr/lib/minetest/minetestserver", "luantiserver", "minetestserver"]
# Only a hung server is this quiet. Whatever is being tested is bounded in steps.
SILENCE_SECONDS = 300

SETTINGS = {
    "server_announce": "false",
    "serverlist_url": "",
    "update_information_url": "",
    "bind_address": "127.0.0.1",
    "ipv6_server": "false",
    "secure.trusted_mods": "npcgrid",
    "chat_message_limit_per_10sec": "0",
    # On a busy machine Luanti could otherwise unload land that it is still generating.
    "server_unload_unused_data_timeout": "86400",
    "mg_name": "singlenode",
    "max_forceloaded_blocks": "4096",
    "max_objects_per_block": "4096",
    "active_block_mgmt_interval": "0.2",
    "npcgrid_listen": "127.0.0.1:0",
}


class Failure(Exception):
    """Something that should have happened did not."""


def find_server() -> str:
    named = os.environ.get("LUANTI_SERVER")
    for candidate in [named] if named else SERVERS:
        if found := shutil.which(candidate):
            return found
    sys.exit("error: found no Luanti server: install minetest-server, or set LUANTI_SERVER")


def find_programs(folder: Path | None, profile: str) -> Path:
    """Checks a folder of built programs, or builds one."""
    if folder is None:
        build = ["cargo", "build", "--workspace", "--locked", "--profile", profile]
        if subprocess.run(build, cwd=ROOT, check=False).returncode != 0:
            sys.exit("error: the build failed")
        target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
        folder = target / ("debug" if profile == "dev" else profile)
    for name in ["libnpcgrid_capi.so", "npcgrid-worker"]:
        if not (folder / name).is_file():
            sys.exit(f"error: there is no {folder / name}")
    return folder.resolve()


_ports = iter(random.sample(range(20_000, 30_000), 10_000))


def free_port() -> int:
    """A UDP port below those that the kernel hands out, so that it stays free over a restart."""
    for port in _ports:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port
    raise Failure("no UDP port is free")


class Rig:
    """Ends every process that it started when its `with` block ends."""

    def __init__(self, folder: Path, programs: Path, mods: list[str]) -> None:
        self.programs, self.home = programs, folder
        self.world = folder / ".minetest/worlds/world"
        self.mods, self.config = self.world / "worldmods", folder / "minetest.conf"
        self.state = folder / ".minetest/npcgrid-state/world"
        self.state_lock: BinaryIO | None = None
        self.workers_log = folder / "workers.log"
        self.workers_log.touch()
        self.port = free_port()
        self.settings = {**SETTINGS, "port": str(self.port)}
        self.workers: list[subprocess.Popen[bytes]] = []
        self.server: subprocess.Popen[str] | None = None

        (self.world / "game/mods").mkdir(parents=True)
        (self.world / "game/game.conf").write_text("title = npcgrid tests\n")
        (self.world / "world.mt").write_text("gameid = tests\nbackend = sqlite3\n")
        install: list[str | Path] = [HOST / "install", self.mods, programs]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        for mod in mods:
            shutil.copytree(HOST / "tests/mods" / mod, self.mods / mod)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_workers()
        self.unlock_state()
        if self.server:
            self.server.kill()
            self.server.wait()

    def lock_state(self) -> None:
        """Holds the state folder as a stalled process would, and leaves a sign in the world."""
        self.state_lock = (self.state / "change.lock").open("rb")
        fcntl.flock(self.state_lock, fcntl.LOCK_EX)
        (self.world / "locked").touch()

    def unlock_state(self) -> None:
        if self.state_lock:
            self.state_lock.close()
            self.state_lock = None
            (self.world / "locked").unlink()

    def start_worker(self, url_file: str) -> None:
        # At its usual priority a worker starves on a busy machine.
        options = ["--url-file", url_file, "--normal-priority"]
        command: list[str | Path] = [self.programs / "npcgrid-worker", *options]
        with self.workers_log.open("a") as log:
            self.workers.append(subprocess.Popen(command, stdout=log, stderr=log))

    def stop_workers(self) -> None:
        """Without a goodbye, as when a machine loses power."""
        while self.workers:
            worker = self.workers.pop()
            worker.send_signal(signal.SIGKILL)
            worker.wait()

    def run_server(self) -> Iterator[str]:
        """Gives the server's log, line by line, until it has shut down."""
        self.config.write_text("".join(f"{k} = {v}\n" for k, v in self.settings.items()))
        self.server = server = subprocess.Popen(
            [find_server(), "--config", self.config, "--world", self.world, "--logfile", ""],
            env={
                **os.environ,
                "HOME": str(self.home),
                "NPCGRID_STATE_DIR": "",
                "LC_ALL": "C.UTF-8",
            },
            # The usual one, whatever the caller's is.
            umask=0o022,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        lines: queue.Queue[str] = queue.Queue()

        def pump() -> None:
            for line in server.stdout or []:
                lines.put(line)
            lines.put("")

        threading.Thread(target=pump, daemon=True).start()
        try:
            while line := lines.get(timeout=SILENCE_SECONDS):
                yield line.rstrip()
        except queue.Empty:
            raise Failure(f"the server said nothing for {SILENCE_SECONDS} s") from None
        if server.wait() != 0:
            raise Failure(f"the server stopped with status {server.returncode}")


def request_in(line: str) -> tuple[str, str] | None:
    """The verb and the argument of a line that `stage.ask` has logged."""
    _, mark, request = line.partition("ACTION[Server]: [stage] ")
    verb, _, argument = request.partition(" ")
    return (verb, argument) if mark else None
