"""The connection to the gateway, in a thread so that the camera never waits for it."""

import base64
import json
import random
import secrets
import select
import socket
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

from settings import Settings

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 15.0
TIMEOUT = 10.0  # for connecting, and for a write
STABLE_AFTER = 5.0  # a connection that lasts this long ends the backoff
TICK = 0.02  # the longest that a sighting waits for the thread
MAX_WAITING = 32
MAX_LINE = 64 << 10

Frame = dict[str, Any]


@dataclass(frozen=True)
class Terms:
    """What the gateway's welcome asks for. The defaults hold until the first one."""

    heartbeat_seconds: float = 15.0
    repeat_seconds: float = 2.5  # zero means that only arrivals are wanted
    min_score: float = 0.5


@dataclass(frozen=True)
class Sighting:
    """One detection, as it is kept until it can be sent."""

    label: str
    data: Frame
    jpeg: bytes | None
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    # The device may have no clock, so the gateway is told the age and not the time.
    at: float = field(default_factory=time.monotonic)

    def frame(self) -> Frame:
        """Return the sighting as it goes on the wire now."""
        frame = {
            "type": "person_detected",
            "id": self.id,
            "age": round(time.monotonic() - self.at, 1),
            "data": {"class_name": self.label, **self.data},
        }
        if self.jpeg:
            frame["snapshot"] = base64.b64encode(self.jpeg).decode()
        return frame


class Link:
    """Stays connected, and sends sightings again until they are acknowledged.

    The camera loop may read the public attributes at any time.
    """

    def __init__(self, settings: Settings) -> None:
        self.terms = Terms()
        self.problem = "connecting"  # empty while connected
        self.commands: deque[str] = deque(maxlen=8)
        self._settings = settings
        self._command_ids: deque[str] = deque(maxlen=64)
        self._lock = threading.Lock()  # of _waiting; never held around the network
        self._waiting: dict[str, Sighting] = {}

    def start(self) -> None:
        """Connect in the background, for as long as the program runs."""
        threading.Thread(target=self._run, daemon=True).start()

    def send(self, sighting: Sighting) -> None:
        """Queue a sighting. A full queue loses the oldest of its commonest label."""
        with self._lock:
            self._waiting[sighting.id] = sighting
            if len(self._waiting) > MAX_WAITING:
                waiting = self._waiting.values()
                commonest = Counter(s.label for s in waiting).most_common(1)[0][0]
                del self._waiting[next(s.id for s in waiting if s.label == commonest)]

    def _run(self) -> None:
        address = (self._settings.host, self._settings.port)
        pause = FIRST_PAUSE
        while True:
            began = time.monotonic()
            try:
                with socket.create_connection(address, TIMEOUT) as connection:
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._converse(connection)
            except Exception as error:  # whatever it is, this thread must go on
                if not self.problem and time.monotonic() - began > STABLE_AFTER:
                    pause = FIRST_PAUSE
                if (problem := f"offline: {error}") != self.problem:
                    print(problem, flush=True)
                self.problem = problem
            time.sleep(pause * random.uniform(0.75, 1.25))
            pause = min(2 * pause, LONGEST_PAUSE)

    def _converse(self, connection: socket.socket) -> None:
        """Run one connection, until it fails."""
        hello = {"device_id": self._settings.device_id, "token": self._settings.token}
        _write(connection, {"type": "hello", "acks": True, **hello})
        heard = beat = time.monotonic()
        unread = b""
        sent: set[str] = set()
        while True:
            if select.select([connection], [], [], TICK)[0]:
                data = connection.recv(MAX_LINE)
                if not data:
                    raise ConnectionError("the gateway closed the connection")
                heard = time.monotonic()
                *lines, unread = (unread + data).split(b"\n")
                if len(unread) > MAX_LINE:
                    raise ConnectionError("the other end is not a gateway")
                for line in lines:
                    self._take(connection, json.loads(line))
            elif time.monotonic() - heard > 3 * self.terms.heartbeat_seconds:
                raise ConnectionError("the gateway does not answer")
            if self.problem:  # not welcomed yet
                continue
            if time.monotonic() - beat > self.terms.heartbeat_seconds:
                beat = time.monotonic()
                _write(connection, {"type": "heartbeat"})
            self._send_next(connection, sent)

    def _send_next(self, connection: socket.socket, sent: set[str]) -> None:
        """Send one sighting at most, so that a backlog keeps no command waiting."""
        with self._lock:
            sent.intersection_update(self._waiting)
            due = next((s for s in self._waiting.values() if s.id not in sent), None)
        if due:
            sent.add(due.id)
            _write(connection, due.frame())

    def _take(self, connection: socket.socket, frame: Frame) -> None:
        match frame["type"]:
            case "welcome":
                self.terms = Terms(
                    float(frame["heartbeat_seconds"]),
                    float(frame.get("repeat_seconds", 0)),
                    float(frame.get("min_score", 0)),
                )
                self.problem = ""
                print("connected", flush=True)
            case "error":
                raise ConnectionError(frame["message"])
            case "ack":
                with self._lock:
                    self._waiting.pop(frame["id"], None)
            case "command":
                command_id = frame.get("id")
                if command_id not in self._command_ids:
                    self.commands.append(str(frame["message"]))
                    if command_id:
                        self._command_ids.append(command_id)
                if command_id:
                    _write(connection, {"type": "ack", "id": command_id})


def _write(connection: socket.socket, frame: Frame) -> None:
    connection.sendall(json.dumps(frame).encode() + b"\n")
