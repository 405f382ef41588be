"""HTTP servers for the faults of WebHDFS, and a client for the real one."""

import json
import threading
from copy import copy
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from support.commands import TIMEOUT_S

PREFIX = "/webhdfs/v1"


def call(address, method, target, body=None):
    """Returns the status, the Location and the body of the answer to one request."""
    connection = HTTPConnection(address, timeout=TIMEOUT_S)
    try:
        connection.request(method, target, body)
        answer = connection.getresponse()
        return answer.status, answer.getheader("Location"), answer.read()
    finally:
        connection.close()


def sizes(address, folder):
    """Returns the size of each file in a folder of HDFS, by its name."""
    status, _, body = call(address, "GET", f"{PREFIX}{quote(folder)}?op=LISTSTATUS")
    files = json.loads(body)["FileStatuses"]["FileStatus"] if status == 200 else []
    return {file["pathSuffix"]: file["length"] for file in files}


def exception(name, message="refused"):
    return 403, None, json.dumps({"RemoteException": {"exception": name, "message": message}})


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        parts = urlsplit(self.path)
        self.file = unquote(parts.path).removeprefix(PREFIX)
        self.query = dict(parse_qsl(parts.query))
        self.op = self.query.get("op")
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(copy(self))  # A connection's requests share one handler.
        if (answer := self.server.answer(self)) is None:
            self.close_connection = True
            return
        status, location, body = answer
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Answers with `answer(request)`: a status, a Location and a body, or None to hang up."""

    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer = answer
        self.requests = []
        self.ended = threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.ended.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has given up is no error."""
