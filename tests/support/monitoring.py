"""An agent's monitoring port, be it kt-agent's or Flume's."""

import json
from contextlib import closing
from http.client import HTTPConnection

from ktdev.ports import free_port
from support.commands import TIMEOUT_S


class Monitoring:
    """Start the agent with `flags`."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.flags = ["-Dflume.monitoring.type=http", f"-Dflume.monitoring.port={self.port}"]

    def ask(self, path, method="GET", host="127.0.0.1", **headers):
        """Returns the status, the content type and the text."""
        with closing(HTTPConnection(host, self.port, timeout=TIMEOUT_S)) as connection:
            connection.request(method, path, headers=headers)
            answer = connection.getresponse()
            return answer.status, answer.getheader("Content-Type"), answer.read().decode()

    def metrics(self):
        return json.loads(self.ask("/metrics")[2])

    def value(self, part, key):
        """None until the part has an entry."""
        return self.metrics().get(part, {}).get(key)

    def health(self):
        status, _, text = self.ask("/health")
        answer = json.loads(text)
        return status, answer["status"], answer["problems"]
