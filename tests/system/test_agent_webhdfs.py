"""The hdfs sink before WebHDFS servers that misbehave. The real one is in tests/interop."""

import ssl
from contextlib import ExitStack

import pytest

from support import avro, free_port
from support.agent import flow
from support.certificates import create_certificates
from support.events import put
from support.webhdfs import Server, exception

TRUE, FALSE = (200, None, '{"boolean":true}'), (200, None, '{"boolean":false}')


class Files(dict):
    """A name node and a data node in one. `fault(request)` may answer first; False passes."""

    def __init__(self, fault=lambda _: False):
        self.fault = fault

    def __call__(self, request):
        answer = self.fault(request)
        return self.serve(request) if answer is False else answer

    def serve(self, request):
        if request.op in ("CREATE", "APPEND") and "data" not in request.query:
            return 307, f"{request.server.url}{request.path}&data=true", ""
        if request.op == "CREATE":
            self[request.file] = request.body
            return 201, None, ""
        if request.file not in self:
            return (404, None, "") if request.op == "GETFILESTATUS" else FALSE
        if request.op == "APPEND":
            self[request.file] += request.body
        elif request.op == "RENAME":
            self[request.query["destination"]] = self.pop(request.file)
        elif request.op == "TRUNCATE":
            self[request.file] = self[request.file][: int(request.query["newlength"])]
        elif request.op == "DELETE":
            del self[request.file]
        return TRUE

    def finished(self):
        return [data for name, data in sorted(self.copy().items()) if not name.endswith(".tmp")]


def once(answer, when=lambda request: request.op == "CREATE"):
    """Returns a fault that strikes one request. `answer` may be a function of it."""
    left = [answer]

    def fault(request):
        if not left or not when(request):
            return False
        left.clear()
        return answer(request) if callable(answer) else answer

    return fault


def hang(request):
    request.server.ended.wait()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(Server(*arguments))


@pytest.fixture
def send_one(agent):
    """Starts an agent on the name nodes at `urls`, and gives it one event."""

    def start(urls, properties=None, **options):
        port = free_port()
        sink = {"type": "hdfs", "hdfs.path": "hdfs://127.0.0.1/logs", "kt.webhdfs": urls}
        sink |= {"hdfs.fileType": "DataStream", "hdfs.rollCount": 1} | (properties or {})
        running = agent(flow(sources={"r1": avro.source(port)}, sinks={"k1": sink}), **options)
        put(port, ["one"])
        return running

    return start


def delivers(running, files):
    running.wait_until(files.finished)
    log = running.stop().err
    assert files.finished() == [b"one\n"]
    return log


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ((201, None, ""), "with HTTP status 201, is not one of WebHDFS's"),
        ((401, None, ""), "Kerberos is not supported"),
        ((500, None, "x" * 300_000), "its answer is over 262144 bytes"),
        (exception("SafeModeException", "wait\n\tat X"), "SafeModeException: wait"),
        (hang, "no answer within hdfs.callTimeout"),
    ],
    ids=["no-redirect", "login", "huge", "exception", "silence"],
)
def test_a_bad_answer_is_named_and_the_event_kept(serve, send_one, answer, complaint):
    files = Files(once(answer))
    running = send_one(serve(files).url, {"hdfs.callTimeout": 1000 if answer is hang else 0})
    assert complaint in delivers(running, files)


def test_only_http_redirects_are_followed(serve, send_one, tmp_path):
    target = tmp_path / "target"
    files = Files(once((307, target.as_uri(), "")))
    assert "not an http or https address" in delivers(send_one(serve(files).url), files)
    assert not target.exists()


def test_a_taken_name_is_left_alone(serve, send_one):
    taken = exception("FileAlreadyExistsException")
    files = Files(once(taken, lambda request: "data" in request.query))
    server = serve(files)
    assert "cannot" not in delivers(send_one(server.url), files)
    first = server.requests[0]
    assert first.query["overwrite"] == "false"
    assert {request.op for request in server.requests if request.file == first.file} == {"CREATE"}


def test_a_rename_whose_answer_was_lost_counts_as_done(serve, send_one):
    files = Files(once(lambda request: files.serve(request) and None, lambda r: r.op == "RENAME"))
    server = serve(files)
    running = send_one(server.url)
    running.wait_until(lambda: [r.op for r in server.requests[-2:]] == ["GETFILESTATUS"] * 2)
    assert "cannot" not in delivers(running, files)


def test_the_active_name_node_is_found_and_kept(serve, send_one):
    files, standby = Files(), serve(lambda _: exception("StandbyException"))
    urls = f"http://127.0.0.1:{free_port()}, {standby.url}, {serve(files).url}/"
    assert "cannot" not in delivers(send_one(urls), files)
    assert len(standby.requests) == 1


def test_the_stop_does_not_wait_for_a_silent_server(serve, send_one):
    server = serve(hang)
    running = send_one(server.url, {"hdfs.callTimeout": 0}, drain_ms=0)
    running.wait_until(lambda: server.requests)
    running.stop(status=1)
    assert len(server.requests) == 1


def test_loopback_ignores_proxies_and_the_user_is_named(serve, send_one):
    files, proxy = Files(), serve(lambda _: (502, None, ""))
    server = serve(files)
    env = {"http_proxy": proxy.url, "ALL_PROXY": proxy.url, "no_proxy": "", "NO_PROXY": ""}
    running = send_one(server.url, {"hdfs.proxyUser": "b&c"}, env=env | {"HADOOP_USER_NAME": "a"})
    delivers(running, files)
    assert not proxy.requests
    assert {(r.query["user.name"], r.query["doas"]) for r in server.requests} == {("a", "b&c")}


def test_https_is_verified_and_never_left(serve, send_one, tmp_path):
    create_certificates(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem")
    plain = serve(Files())
    files = Files(once(lambda request: (307, plain.url + request.path, "")))
    server = serve(files, tls)

    untrusting = send_one(server.url, drain_ms=0)
    untrusting.wait_for_log("certificate")
    untrusting.stop(status=1)
    assert not server.requests

    log = delivers(send_one(server.url, {"kt.caFile": tmp_path / "ca.crt"}), files)
    assert "redirects from https to an open connection" in log
    assert not plain.requests
