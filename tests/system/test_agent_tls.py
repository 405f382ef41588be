"""TLS and ipFilter on the Avro components."""

import socket
import ssl
import zlib
from contextlib import suppress

import pytest

from support import avro, free_port, run
from support.agent import check, flow, roll_sink, rolled_lines
from support.avro import FAILED, OK, Peer
from support.certificates import PASSWORD, create_certificates
from support.commands import TIMEOUT_S

DEFLATE = {"compression-type": "deflate"}
AES128 = "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = create_certificates(tmp_path_factory.mktemp("keys"))
    (folder / "old.jks").write_bytes(bytes.fromhex("feedfeed0000000200000000") + bytes(20))
    return folder


@pytest.fixture
def serving(keys):
    return {"ssl": True, "keystore": keys / "server.p12", "keystore-password": PASSWORD}


@pytest.fixture
def collector(agent, tmp_path):
    """Starts an agent with an avro source for each dict of properties."""

    def start(*settings, arguments=(), env=None, channels=None):
        ports, folder = [free_port() for _ in settings], tmp_path / "out"
        pairs = zip(ports, settings, strict=True)
        sources = {f"r{port}": avro.source(port, **each) for port, each in pairs}
        conf = flow(sources=sources, channels=channels, sinks={"k1": roll_sink(folder)})
        running = agent(conf, *arguments, env=env)
        running.ports, running.lines = ports, lambda: rolled_lines(folder)
        return running

    return start


@pytest.fixture
def send(tmp_path):
    def client(port, properties, *arguments, input="line", **options):
        path = tmp_path / "client.properties"
        path.write_text("".join(f"{name} = {value}\n" for name, value in properties.items()))
        to = ("-H", "127.0.0.1", "-p", port, "-P", path)
        return run("kt-agent", "avro-client", *to, *arguments, input=input, **options)

    return client


def client_context(keys, version=None, suites=None):
    context = ssl.create_default_context(cafile=keys / "ca.crt")
    if version:
        context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
    if suites:
        context.set_ciphers(suites)
    return context


def negotiated(keys, port, *offer):
    """Returns the suite and the protocol, or None if the source turns the offer down."""
    context = client_context(keys, *offer)
    with suppress(ssl.SSLError), socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as plain:
        secure = context.wrap_socket(plain, server_hostname="127.0.0.1")
        with Peer(secure) as peer:
            assert peer.ask(avro.HELLO + avro.PING) == avro.WELCOME
            return secure.cipher()[0], secure.version()
    return None


@pytest.mark.parametrize("setting", [{}, DEFLATE, {"exclude-protocols": "TLSv1.3"}])
def test_two_tiers_keep_every_event_in_order(agent, collector, keys, serving, setting):
    last = collector(serving | setting)
    sink = avro.sink(last.ports[0], ssl=True, truststore=keys / "ca.crt", **setting)
    seq = {"type": "seq", "totalEvents": 20000, "batchSize": 1000}
    first = agent(flow(sources={"r1": seq}, sinks={"k1": sink}))
    last.wait_until(lambda: len(last.lines()) >= 20000)
    assert "warning" not in first.stop().err + last.stop().err
    assert last.lines() == [str(number) for number in range(20000)]


def test_every_kind_of_store_serves(collector, send, keys, serving):
    stores = ("server.p12", "server.pem", "locked.pem")
    running = collector(*(serving | {"keystore": keys / store} for store in stores))
    trusts = (
        {"truststore": keys / "middle.crt"},
        {"truststore": keys / "server.p12", "truststore-password": PASSWORD},
        {"trust-all-certs": True},
    )
    lines = [letter * (3 << 20) for letter in "abc"]
    for port, trust, line in zip(running.ports, trusts, lines, strict=True):
        send(port, {"ssl": True} | trust, input=line)
    running.stop()
    assert running.lines() == lines


def test_settings_of_the_whole_agent_fill_the_gaps(collector, send, keys):
    env = {
        "FLUME_SSL_KEYSTORE_PATH": "overridden",
        "FLUME_SSL_KEYSTORE_PASSWORD": PASSWORD,
        "FLUME_SSL_EXCLUDE_PROTOCOLS": "SSLv3,TLSv1.3",
    }
    store = f"-Djavax.net.ssl.keyStore={keys}/server.p12"
    own = {"ssl": True, "exclude-protocols": "SSLv3"}
    running = collector({"ssl": True}, own, arguments=[store], env=env)
    assert [negotiated(keys, port)[1] for port in running.ports] == ["TLSv1.2", "TLSv1.3"]
    send(running.ports[0], {"ssl": True}, f"-Djavax.net.ssl.trustStore={keys}/ca.crt")
    send(running.ports[0], {"ssl": True}, env={"FLUME_SSL_TRUSTSTORE_PATH": f"{keys}/ca.crt"})


def test_protocols_and_suites_are_honoured(collector, keys, serving):
    choices = (
        {"include-protocols": "TLSv1.3"},
        {"include-cipher-suites": f"{AES128} SSL_RSA_WITH_RC4_128_MD5"},
        {"exclude-cipher-suites": "TLS_AES_256_GCM_SHA384 .*CHACHA20.* .*_CBC_.*"},
    )
    newest, one, most = collector(*(serving | choice for choice in choices)).ports
    assert negotiated(keys, newest)[1] == "TLSv1.3"
    assert not negotiated(keys, newest, "TLSv1_2")
    assert negotiated(keys, one) == ("ECDHE-ECDSA-AES128-GCM-SHA256", "TLSv1.2")
    assert not negotiated(keys, one, "TLSv1_3")
    assert negotiated(keys, most) == ("TLS_AES_128_GCM_SHA256", "TLSv1.3")
    assert negotiated(keys, one, "TLSv1_2", "AESGCM")
    assert not negotiated(keys, most, "TLSv1_2", "ECDHE-ECDSA-AES128-SHA256")


def test_ends_that_differ_say_why_and_pass_nothing(collector, send, keys, serving):
    newest = serving | {"include-protocols": "TLSv1.3"}
    running = collector(newest, {}, serving | DEFLATE, arguments=["--verbose"])
    secure, plain, both = running.ports
    trusting = {"ssl": True, "truststore": keys / "ca.crt"}
    stranger = trusting | {"truststore": keys / "other.crt"}
    for port, properties, client_says, source_says in (
        (secure, stranger, "certificate is not trusted", "unknown ca"),
        (secure, {"ssl": True}, "certificate is not trusted", "unknown ca"),
        (secure, trusting | {"include-protocols": "TLSv1.2"}, "protocol version", "unsupported"),
        (secure, {}, "hung up", "does not speak TLS"),
        (secure, trusting | DEFLATE, "hung up", "uses deflate"),
        (plain, trusting, "hung up", "speaks TLS, and this end does not"),
        (both, trusting, "hung up", "does not use deflate"),
        (both, DEFLATE, "hung up", "does not speak TLS"),
    ):
        assert client_says in send(port, properties, status=1).err
        running.wait_for_log(source_says)
    running.stop()
    assert running.lines() == []


class SplitPeer:
    """A client that hands out its TLS records, for the test to send as it likes."""

    def __init__(self, keys, connection, inside_zlib=False):
        self.socket = connection
        self._in, self._out = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = client_context(keys).wrap_bio(self._in, self._out, server_hostname="127.0.0.1")
        self._zlib = (zlib.compressobj(), zlib.decompressobj()) if inside_zlib else None
        self._retry(self._tls.do_handshake)
        connection.sendall(self.wrap(avro.HELLO + avro.PING))
        assert self.reply() == avro.WELCOME

    def _records(self):
        data = self._out.read()
        if not self._zlib:
            return data
        return self._zlib[0].compress(data) + self._zlib[0].flush(zlib.Z_SYNC_FLUSH)

    def _retry(self, step):
        while True:
            with suppress(ssl.SSLWantReadError):
                return step()
            self.socket.sendall(self._records())
            data = self.socket.recv(65536)
            assert data
            self._in.write(self._zlib[1].decompress(data) if self._zlib else data)

    def wrap(self, message):
        self._tls.write(avro.frame(1, message))
        return self._records()

    def reply(self):
        head = self._retry(lambda: self._tls.read(12))
        return self._retry(lambda: self._tls.read(int.from_bytes(head[8:])))


def test_tls_inside_zlib_may_trickle_in(collector, keys, serving):
    running = collector(serving | DEFLATE)
    with socket.create_connection(("127.0.0.1", running.ports[0]), TIMEOUT_S) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer = SplitPeer(keys, connection, inside_zlib=True)
        for byte in peer.wrap(avro.batch("slowly")):
            connection.sendall(bytes([byte]))
        assert peer.reply() == OK
    running.stop()
    assert running.lines() == ["slowly"]


@pytest.mark.parametrize("cut", [3, 5, 9])
def test_call_in_half_a_record_does_not_overtake_a_refused_one(collector, keys, serving, cut):
    channels = {"c1": {"type": "memory", "transactionCapacity": 100}}
    running = collector(serving, channels=channels)
    with socket.create_connection(("127.0.0.1", running.ports[0]), TIMEOUT_S) as connection:
        peer = SplitPeer(keys, connection)
        refused, behind = peer.wrap(avro.batch(*"x" * 101)), peer.wrap(avro.batch("behind"))
        connection.sendall(refused + behind[:cut])
        running.wait_for_log("refused a batch")
        assert negotiated(keys, running.ports[0])  # the source has had time to look again
        connection.sendall(behind[cut:])
        assert (peer.reply(), peer.reply()) == (FAILED, FAILED)


def test_ip_filter_admits_by_address_and_name(collector):
    rules = ("deny:ip:127.0.0.3, allow:ip:127.0.0.?, deny:ip:*", "allow:name:local*, deny:ip:*")
    running = collector(*({"ipFilter": True, "ipFilterRules": each} for each in rules))
    addresses = ("127.0.0.1", "127.0.0.3", "127.0.0.10")
    assert [avro.admits(running.ports[0], each) for each in addresses] == [True, False, False]
    assert avro.admits(running.ports[1], "127.0.0.1")
    assert "refused the connection from 127.0.0.3" in running.stop().err


def test_check_names_each_fault_and_each_idle_setting(tmp_path, keys, serving):
    cases = (
        (serving | {"keystore": keys / "old.jks"}, "keytool -importkeystore -srckeystore"),
        (serving | {"keystore-password": "guess"}, "keystore-password is wrong"),
        ({"ssl": True, "keystore": keys / "locked.pem"}, "keystore-password is not set"),
        (serving | {"keystore": keys / "ca.crt"}, "has no private key"),
        (serving | {"keystore-type": "PKCS11"}, "type PKCS11"),
        (serving | {"include-protocols": "TLSv1.1"}, "no protocol is left"),
        (serving | {"exclude-protocols": "TLS1.2"}, "TLS1.2 is no protocol"),
        (serving | {"include-cipher-suites": "TLS_RSA_WITH_AES_128_CBC_SHA"}, "no cipher suite"),
        (serving | {"exclude-cipher-suites": r"TLS_\w+"}, "simple patterns"),
        (serving | {"ssl": False}, "nothing is encrypted"),
        ({"ipFilter": True, "ipFilterRules": "deny:ip:10.0.0.0/8"}, "matches nobody"),
        ({"ipFilter": True, "ipFilterRules": "allow:ip:10.*"}, "no rule denies"),
        ({"ipFilterRules": "deny:ip:*"}, "set ipFilter = true"),
    )
    sources = {f"r{index}": avro.source(0, **case) for index, (case, _) in enumerate(cases)}
    result = check(tmp_path, flow(sources=sources, sinks={"k1": {"type": "null"}}), status=2)
    for name, (_, cause) in zip(sources, cases, strict=True):
        assert any(f"source {name}:" in line and cause in line for line in result.err.splitlines())
    assert PASSWORD not in result.err + result.out


@pytest.mark.parametrize(
    ("kind", "switch"), [("syslogudp", "ssl"), ("http", "ipFilter"), ("avro", "ipfilter")]
)
def test_a_security_switch_that_the_type_lacks_is_refused(tmp_path, kind, switch):
    def conf(value):
        source = {"type": kind, "bind": "127.0.0.1", "port": 0, switch: value}
        return flow(sources={"r1": source}, sinks={"k1": {"type": "null"}})

    assert f"{switch}: type {kind} has no such" in check(tmp_path, conf(True), status=2).err
    check(tmp_path, conf(False))
