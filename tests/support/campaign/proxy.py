"""A loopback relay in front of each broker, which loses Produce requests and replies on demand.

The brokers advertise its ports, so a client cannot go round it. It runs on a thread of its own, and
tells clients apart by their client.id.
"""

import asyncio
import struct
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from enum import Enum

from ktdev.ports import HOST
from ktdev.wait import wait_until

_PRODUCE = 0


class Cut(Enum):
    """Where in a Produce exchange the connection ends."""

    BEFORE_REQUEST = "before the request"
    IN_REQUEST = "inside the request"
    BEFORE_REPLY = "before the reply"
    IN_REPLY = "inside the reply"
    AFTER_REPLY = "after the reply"


async def _read_frame(reader):
    size = await reader.readexactly(4)
    return size + await reader.readexactly(int.from_bytes(size, "big"))


class _Link:
    """One client's connection to one broker."""

    def __init__(self, node):
        self.node = node
        self.client = None
        self.unanswered = set()  # The correlation ids of Produce requests that the broker has.
        self.deaf = False  # It has lost a reply, so it may pass on no later one.


class Proxy:
    def __init__(self, cluster):
        self._ports = dict(enumerate(cluster.layout.ports, 1))
        self.bootstrap = cluster.address("proxy")
        self.cuts = Counter()
        self.deafened = set()  # The clients that have lost a Produce reply of the muted broker.
        self._links = set()
        self._planned = {}  # The next cut of each client.
        self._muted = None
        self._open = asyncio.Event()
        self._open.set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._servers = []

    def __enter__(self):
        self._thread.start()
        self._run(self._listen())
        return self

    def __exit__(self, *_):
        self._run(self._shut_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def cut(self, clients, where):
        """Cuts one connection of each client at its next Produce, and waits until that is done."""
        self._call(self._planned.update, dict.fromkeys(clients, where))
        wait_until(lambda: not self._planned, f"a cut {where.value} for each client")

    @contextmanager
    def losing_replies(self, node):
        """Drops a broker's replies to each client, from the first that answers a Produce.

        A client that lost its handshake instead could never send one.
        """
        self._call(self.deafened.clear)
        self._muted = node
        try:
            yield
        finally:
            self._muted = None

    @contextmanager
    def holding_requests(self):
        """Keeps Produce requests back. It is entered once the brokers have answered the rest."""
        self._call(self._open.clear)
        try:
            wait_until(lambda: self._call(self._is_quiet), "the last replies")
            yield
        finally:
            self._call(self._open.set)

    def _is_quiet(self):
        return not any(link.unanswered for link in self._links)

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _call(self, function, *arguments):
        async def on_our_thread():
            return function(*arguments)

        return self._run(on_our_thread())

    async def _listen(self):
        for node, ports in self._ports.items():

            async def serve(reader, writer, node=node):
                with suppress(asyncio.CancelledError):
                    await self._serve(_Link(node), reader, writer)

            self._servers.append(await asyncio.start_server(serve, HOST, ports["proxy"]))

    async def _shut_down(self):
        for server in self._servers:
            server.close()
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _serve(self, link, from_client, to_client):
        try:
            port = self._ports[link.node]["proxied"]
            from_broker, to_broker = await asyncio.open_connection(HOST, port)
        except OSError:
            to_client.close()
            return
        self._links.add(link)
        directions = [
            asyncio.create_task(self._pass_requests(link, from_client, to_broker)),
            asyncio.create_task(self._pass_replies(link, from_broker, to_client)),
        ]
        try:
            await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for direction in directions:
                direction.cancel()
            to_client.close()
            to_broker.close()
            self._links.remove(link)

    def _is_cut(self, link, frame, writer, shares):
        """Makes the client's planned cut if `shares` says how much of the frame precedes it."""
        if (where := self._planned.get(link.client)) not in shares:
            return False
        writer.write(frame[: int(len(frame) * shares[where])])
        self.cuts[where] += 1
        del self._planned[link.client]
        return True

    async def _pass_requests(self, link, reader, writer):
        shares = {Cut.BEFORE_REQUEST: 0, Cut.IN_REQUEST: 0.5}
        with suppress(OSError, EOFError):
            while frame := await _read_frame(reader):
                api, _version, correlation_id, name_size = struct.unpack_from(">hhih", frame, 4)
                link.client = frame[14 : 14 + name_size].decode()
                if api == _PRODUCE:
                    await self._open.wait()
                    if self._is_cut(link, frame, writer, shares):
                        return
                    link.unanswered.add(correlation_id)
                writer.write(frame)

    async def _pass_replies(self, link, reader, writer):
        shares = {Cut.BEFORE_REPLY: 0, Cut.IN_REPLY: 0.5, Cut.AFTER_REPLY: 1}
        with suppress(OSError, EOFError):
            while frame := await _read_frame(reader):
                (correlation_id,) = struct.unpack_from(">i", frame, 4)
                answers_produce = correlation_id in link.unanswered
                link.unanswered.discard(correlation_id)
                if link.node == self._muted and (answers_produce or link.client in self.deafened):
                    link.deaf = True
                    self.deafened.add(link.client)
                elif link.deaf or (answers_produce and self._is_cut(link, frame, writer, shares)):
                    return
                else:
                    writer.write(frame)
