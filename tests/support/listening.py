"""Senders for the http and syslog sources."""

import http.client
import socket

from support.commands import TIMEOUT_S

HOST = "127.0.0.1"


def http_source(port, **properties):
    return {"type": "http", "bind": HOST, "port": port} | properties


def syslog_source(protocol, port, **properties):
    return {"type": f"syslog{protocol}", "host": HOST, "port": port} | properties


def post(port, body, content_type="application/json; charset=utf-8", method="POST", tls=None):
    """Returns the status and the text of the answer."""
    kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
    client = kind(HOST, port, timeout=TIMEOUT_S, **({"context": tls} if tls else {}))
    try:
        data = body.encode() if isinstance(body, str) else body
        client.request(method, "/any/path", data, {"Content-Type": content_type})
        answer = client.getresponse()
        return answer.status, answer.read().decode(errors="replace")
    finally:
        client.close()


def send_stream(port, data, tls=None):
    plain = socket.create_connection((HOST, port), TIMEOUT_S)
    with tls.wrap_socket(plain, server_hostname=HOST) if tls else plain as peer:
        peer.sendall(data)


def send_datagrams(port, datagrams):
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        for datagram in datagrams:
            peer.sendto(datagram, (HOST, port))
