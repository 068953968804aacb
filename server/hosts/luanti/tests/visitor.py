"""As much of a Luanti client as it takes to register, stand in the world, chat and leave."""

import os
import queue
import socket
import struct
import threading
import time
from pathlib import Path

PROTOCOL_ID, PROTOCOL_VERSION, MAP_FORMAT = 0x4F457403, 41, 29
CONTROL, ORIGINAL, SPLIT, RELIABLE = 0, 1, 2, 3
ACK, SET_PEER_ID, DISCONNECT = 0, 1, 3
FIRST_SEQUENCE = 65500
INIT, INIT2, SAY, READY, REGISTER = 0x02, 0x11, 0x32, 0x43, 0x50
HELLO, ACCEPTED, CHAT, MEDIA = 0x02, 0x03, 0x2F, 0x3C
RESEND_SECONDS = 0.3


def sized(data: bytes) -> bytes:
    return struct.pack(">H", len(data)) + data


class Visitor(threading.Thread):
    """A new player on a loopback port, who writes each chat message that it gets to a file."""

    def __init__(self, port: int, player: str, heard: Path) -> None:
        super().__init__(daemon=True)
        self.player, self.heard = player, heard
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.connect(("127.0.0.1", port))
        self.socket.settimeout(0.05)
        self.lines: queue.Queue[str] = queue.Queue()
        self.leaving = threading.Event()
        self.peer, self.sequence, self.is_greeted = 0, FIRST_SEQUENCE, False
        self.unacknowledged: dict[int, bytes] = {}
        self.seen: set[tuple[int, int]] = set()
        self.pieces: dict[tuple[int, int], dict[int, bytes]] = {}

    def send(self, body: bytes, channel: int = 0) -> None:
        self.socket.send(struct.pack(">IHB", PROTOCOL_ID, self.peer, channel) + body)

    def command(self, number: int, payload: bytes) -> None:
        body = struct.pack(">BHBH", RELIABLE, self.sequence, ORIGINAL, number) + payload
        self.unacknowledged[self.sequence] = body
        self.sequence = (self.sequence + 1) % 65536
        self.send(body)

    def receive(self, body: bytes, channel: int) -> None:
        if body[0] == RELIABLE:
            (sequence,) = struct.unpack_from(">H", body, 1)
            if (channel, sequence) not in self.seen:
                self.seen.add((channel, sequence))
                self.receive(body[3:], channel)
            self.send(struct.pack(">BBH", CONTROL, ACK, sequence), channel)
        elif body[:2] == bytes([CONTROL, ACK]):
            self.unacknowledged.pop(struct.unpack_from(">H", body, 2)[0], None)
        elif body[:2] == bytes([CONTROL, SET_PEER_ID]):
            (self.peer,) = struct.unpack_from(">H", body, 2)
        elif body[0] == ORIGINAL:
            self.answer(struct.unpack_from(">H", body, 1)[0], body[3:])
        elif body[0] == SPLIT:
            sequence, count, index = struct.unpack_from(">HHH", body, 1)
            pieces = self.pieces.setdefault((channel, sequence), {})
            pieces[index] = body[7:]
            if len(pieces) == count:
                self.receive(bytes([ORIGINAL]) + b"".join(map(pieces.pop, range(count))), channel)

    def answer(self, number: int, payload: bytes) -> None:
        if number == HELLO and not self.is_greeted:
            self.is_greeted = True
            # A salt and a verifier. It never logs in again, so they need match no password.
            self.command(REGISTER, sized(os.urandom(16)) + sized(os.urandom(256)) + b"\0")
        elif number == ACCEPTED:
            self.command(INIT2, sized(b""))
        elif number == MEDIA:
            self.command(READY, bytes([5, 6, 1, 0]) + sized(b"visitor") + struct.pack(">H", 6))
        elif number == CHAT:
            start = 4 + 2 * struct.unpack_from(">H", payload, 2)[0]
            (length,) = struct.unpack_from(">H", payload, start)
            with self.heard.open("a", encoding="utf-8") as file:
                print(payload[start + 2 :][: 2 * length].decode("utf-16-be"), file=file)

    def resend(self) -> None:
        for body in self.unacknowledged.values():
            self.send(body)
        if self.peer and not self.is_greeted:
            versions = struct.pack(">BHHH", MAP_FORMAT, 0, PROTOCOL_VERSION, PROTOCOL_VERSION)
            self.send(struct.pack(">BH", ORIGINAL, INIT) + versions + sized(self.player.encode()))

    def converse(self) -> None:
        self.command(0, b"")
        resent = time.monotonic()
        while not self.leaving.is_set():
            if not self.lines.empty():
                text = self.lines.get().encode("utf-16-be")
                self.command(SAY, struct.pack(">H", len(text) // 2) + text)
            if time.monotonic() > resent + RESEND_SECONDS:
                resent = time.monotonic()
                self.resend()
            try:
                packet = self.socket.recv(65536)
            except TimeoutError:
                continue
            self.receive(packet[7:], packet[6])
        self.send(bytes([CONTROL, DISCONNECT]))

    def run(self) -> None:
        with self.socket:
            try:
                self.converse()
            except ConnectionRefusedError:
                pass  # The server has gone, which the trial will report if it matters.
