"""Feeds every source, and reads every destination."""

import json
import socket
from collections.abc import Callable
from functools import partial

from ktdev.errors import DevError
from ktdev.ports import HOST
from soaking.flows import Site
from soaking.ledger import Ledger
from soaking.programs import Program, request

_ROTATE_EVERY = 10
_ROTATED_FILES = 12


class Feeder:
    """Each turn writes to each source. Network peers connect anew, and wait to be answered."""

    def __init__(self, site: Site, ledger: Ledger, producers: dict[str, Program]) -> None:
        self._site, self._ledger = site, ledger
        self._turn = 0
        self._streams: dict[str, Callable[[list[bytes]], None]] = {
            "tail": self._tail,
            "spool": self._spool,
            "netcat": self._netcat,
            "http": self._http,
            "syslog": self._syslog,
        }
        for name, producer in producers.items():
            self._streams[name] = partial(self._pipe, producer)

    def feed(self, records: int) -> None:
        """Shares about so many records among the sources."""
        self._turn += 1
        for stream, send in self._streams.items():
            send(self._ledger.issue(stream, max(records // len(self._streams), 1)))

    def _pipe(self, producer: Program, lines: list[bytes]) -> None:
        producer.write(b"".join(lines))

    def _tail(self, lines: list[bytes]) -> None:
        log = self._site.folder / "logs/app.log"
        with log.open("ab") as file:
            file.writelines([*lines, b"DEBUG for the filter to drop\n"])
        if self._turn % _ROTATE_EVERY == 0:
            log.rename(f"{log}.{self._turn // _ROTATE_EVERY % _ROTATED_FILES}")

    def _spool(self, lines: list[bytes]) -> None:
        draft = self._site.folder / "draft"
        draft.write_bytes(b"".join(lines))
        draft.rename(self._site.folder / f"spool/{self._turn}")

    def _netcat(self, lines: list[bytes]) -> None:
        if (answer := _exchange(self._site.netcat, b"".join(lines))) != b"OK\n" * len(lines):
            raise DevError(f"netcat did not accept every line: {set(answer.splitlines())}")

    def _http(self, lines: list[bytes]) -> None:
        events = [{"headers": {"via": "http"}, "body": line.decode().strip()} for line in lines]
        for first in range(0, len(events), 500):
            request(self._site.http, "/", json.dumps(events[first : first + 500]).encode())

    def _syslog(self, lines: list[bytes]) -> None:
        header = b"<13>1 2024-01-02T03:04:05Z web "
        _exchange(self._site.syslog, b"".join(header + line for line in lines))


def _exchange(port: int, data: bytes) -> bytes:
    with socket.create_connection((HOST, port), timeout=120) as peer:
        peer.sendall(data)
        peer.shutdown(socket.SHUT_WR)
        return b"".join(iter(partial(peer.recv, 65536), b""))


class Collector:
    """Enters in the ledger what the consumers have printed and the hdfs sink has finished."""

    def __init__(self, site: Site, ledger: Ledger, consumers: dict[str, Program]) -> None:
        self._site, self._ledger, self._consumers = site, ledger, consumers
        self._positions = dict.fromkeys(consumers, 0)

    def collect(self) -> None:
        """Reads what is new."""
        for name, consumer in self._consumers.items():
            with consumer.output.open("rb") as file:
                file.seek(self._positions[name])
                lines, end, _ = file.read().rpartition(b"\n")
            self._positions[name] += len(lines + end)
            self._enter(name, lines + end)
        for path in (self._site.folder / "archive").iterdir():
            if path.suffix != ".tmp":
                self._enter("hdfs", path.read_bytes())
                path.unlink()

    def _enter(self, destination: str, text: bytes) -> None:
        for line in text.splitlines():
            self._ledger.receive(destination, line)
