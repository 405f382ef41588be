"""TLS and SASL against Apache Kafka, from Java properties files."""

import re
import shlex

import pytest

from ktdev.java import jdk_program
from ktdev.security import PASSWORD, STORE_PASSWORD
from support import free_port, run, write_properties
from support.commands import rdkafka_version

RDKAFKA_WITH_CORRECT_SCRAM = (2, 6, 1)
ENGINES = ("librdkafka", "direct")
LIST_TOPICS = ("kt-topics", "--list")
PRODUCE_DIRECTLY = ("kt-produce", "--topic", "security", "--producer-property", "kt.engine=direct")


def client(kafka, folder, command):
    """Runs the command through a listener, with changes to its properties (None removes)."""

    def run_through(listener, changes, *, status=0, host="127.0.0.1", **choices):
        settings = kafka.client_settings(listener, **choices) | changes
        path = folder / "client.properties"
        write_properties(path, {k: v for k, v in settings.items() if v is not None})
        address = kafka.address(listener).replace("127.0.0.1", host)
        arguments = ("--bootstrap-server", address, "--command-config", path)
        result = run(*command, *arguments, input="a line\n", status=status)
        assert "-secret" not in result.err
        return result

    return run_through


@pytest.fixture
def list_topics(kafka4, tmp_path):
    return client(kafka4, tmp_path, LIST_TOPICS)


@pytest.fixture
def produce_directly(kafka4, tmp_path):
    return client(kafka4, tmp_path, PRODUCE_DIRECTLY)


@pytest.fixture(params=["list_topics", "produce_directly"], ids=["librdkafka", "direct"])
def connect(request, kafka4):
    """Each of the two TLS and SASL implementations in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def openssl(kafka4, tmp_path, monkeypatch):
    """Runs openssl in the test's folder, where the cluster's credentials are under `given/`."""
    (tmp_path / "given").symlink_to(kafka4.credentials)
    monkeypatch.chdir(tmp_path)
    return lambda arguments: run("openssl", *shlex.split(arguments))


def issue(openssl, name, options=""):
    key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
    openssl(f"req -x509 {key} -subj /CN={name} -out {name}.crt {options}")


def round_trip(cluster, listener, settings, topic, folder):
    path = folder / "client.properties"
    write_properties(path, settings)
    common = ("--bootstrap-server", cluster.address(listener), "--topic", topic)
    run("kt-topics", *common, "--command-config", path, "--create", "--partitions", "1")
    for engine in ENGINES:
        choice = ("--producer-property", f"kt.engine={engine}")
        run("kt-produce", *common, "--producer.config", path, *choice, input=f"{engine}\ntwo\n")
    read = run("kt-consume", *common, "--consumer.config", path, "--from-beginning", "--until-end")
    assert read.lines == ["librdkafka", "two", "direct", "two"]


@pytest.mark.parametrize(
    ("listener", "store"),
    [("tls", "PEM"), ("mtls", "PEM"), ("mtls", "PKCS12"), ("sasl", "PEM"), ("sasl_tls", "PKCS12")],
)
def test_round_trip(kafka4, listener, store, topic, tmp_path):
    round_trip(kafka4, listener, kafka4.client_settings(listener, store=store), topic, tmp_path)


@pytest.mark.parametrize(
    ("listener", "mechanism"), [("sasl", "SCRAM-SHA-256"), ("sasl_tls", "SCRAM-SHA-512")]
)
def test_round_trip_with_scram(kafka3, listener, mechanism, topic, tmp_path):
    settings = kafka3.client_settings(listener, mechanism=mechanism)
    round_trip(kafka3, listener, settings, topic, tmp_path)


def test_scram_with_kafka4_works_or_blames_the_old_librdkafka(list_topics):
    is_old = rdkafka_version() < RDKAFKA_WITH_CORRECT_SCRAM
    result = list_topics("sasl", {}, mechanism="SCRAM-SHA-256", status=1 if is_old else 0)
    assert ("cannot do SCRAM with Kafka 4.x" in result.err) == is_old


@pytest.mark.parametrize(
    ("listener", "mechanism"), [("sasl", "SCRAM-SHA-512"), ("sasl_tls", "SCRAM-SHA-256")]
)
def test_the_direct_engine_does_scram_with_kafka4(produce_directly, listener, mechanism):
    produce_directly(listener, {}, mechanism=mechanism)
    wrong = {"sasl.password": "wrong-secret"}
    refusal = produce_directly(listener, wrong, mechanism=mechanism, status=1)
    assert "check the user name and password" in refusal.err
    assert "librdkafka" not in refusal.err


def test_the_direct_engine_takes_librdkafkas_files(produce_directly, openssl):
    openssl("pkcs8 -topk8 -in given/client.key -out locked.key -passout pass:key-secret")
    files = {
        "ssl.truststore.location": None,
        "ssl.keystore.location": None,
        "ssl.ca.location": "given/ca.crt",
        "ssl.certificate.location": "given/client.crt",
        "ssl.key.location": "locked.key",
    }
    produce_directly("mtls", files | {"ssl.key.password": "key-secret"})
    assert "ssl.key.location: OpenSSL cannot use" in produce_directly("mtls", files, status=2).err


def test_the_direct_engine_heeds_revocation(produce_directly, openssl, tmp_path):
    (tmp_path / "index").touch()
    (tmp_path / "ca.conf").write_text("[kt]\ndatabase=index\ndefault_md=sha256\n")
    authority = "ca -config ca.conf -name kt -cert given/ca.crt -keyfile given/ca.key -crldays 1"
    openssl(f"{authority} -gencrl -out empty.crl")
    produce_directly("tls", {"ssl.crl.location": "empty.crl"})
    openssl(f"{authority} -revoke given/broker.crt")
    openssl(f"{authority} -gencrl -out revoked.crl")
    revoked = {"ssl.crl.location": "revoked.crl"}
    assert "certificate revoked" in produce_directly("tls", revoked, status=1).err
    produce_directly("tls", revoked | {"enable.ssl.certificate.verification": "false"})


def test_the_direct_engine_needs_no_root_in_the_store(produce_directly, openssl):
    produce_directly("tls", {"ssl.truststore.location": "given/broker.crt"})


def test_wrong_password(kafka4, connect):
    jaas = kafka4.client_settings("sasl")["sasl.jaas.config"].replace(PASSWORD, "wrong-secret")
    result = connect("sasl", {"sasl.jaas.config": jaas}, status=1)
    assert "check the user name and password" in result.err


def test_untrusted_broker(connect, openssl):
    issue(openssl, "stranger")
    result = connect("tls", {"ssl.truststore.location": "stranger.crt"}, status=1)
    assert "ssl.truststore" in result.err


def test_missing_client_certificate(connect):
    result = connect("mtls", {"ssl.keystore.location": None}, status=1)
    assert "ssl.keystore" in result.err


def test_host_name_is_checked_unless_the_algorithm_is_empty(connect):
    assert "certificate" in connect("tls", {}, host="localhost", status=1).err
    connect("tls", {"ssl.endpoint.identification.algorithm": ""}, host="localhost")


def test_every_authority_of_a_store_is_trusted(connect, openssl, tmp_path):
    issue(openssl, "other")
    bundle = (tmp_path / "other.crt").read_text() + (tmp_path / "given/ca.crt").read_text()
    (tmp_path / "bundle.pem").write_text(bundle)
    connect("tls", {"ssl.truststore.location": "bundle.pem"})


def test_pem_text_joined_into_one_line(connect, openssl, tmp_path):
    openssl("pkcs8 -topk8 -in given/client.key -out locked.key -passout pass:key-secret")

    def joined(name, by):
        return by.join((tmp_path / name).read_text().splitlines())

    inline = {
        "ssl.truststore.location": None,
        "ssl.keystore.location": None,
        "ssl.truststore.certificates": joined("given/ca.crt", " "),
        "ssl.keystore.certificate.chain": joined("given/client.crt", ""),
        "ssl.keystore.key": joined("locked.key", " "),
    }
    connect("mtls", inline | {"ssl.key.password": "key-secret"})
    assert "ssl.key.password is not set" in connect("mtls", inline, status=2).err


def test_intermediate_certificates_are_sent(connect, openssl):
    issue(openssl, "middle", "-CA given/ca.crt -CAkey given/ca.key")
    issue(openssl, "leaf", "-CA middle.crt -CAkey middle.key -addext basicConstraints=CA:FALSE")
    chain = "-inkey leaf.key -in leaf.crt -certfile middle.crt"
    openssl(f"pkcs12 -export {chain} -out leaf.p12 -passout pass:{STORE_PASSWORD}")
    connect("mtls", {"ssl.keystore.location": "leaf.p12"}, store="PKCS12")


def test_pkcs12_with_the_ciphers_of_java_8(list_topics, openssl):
    openssl(
        f"pkcs12 -export -legacy -in given/client.pem -out a.p12 -passout pass:{STORE_PASSWORD}"
    )
    list_topics("mtls", {"ssl.keystore.location": "a.p12"}, store="PKCS12")


def test_jks_is_refused_with_a_command_that_converts_it(list_topics, openssl):
    keytool = (jdk_program("keytool"), "-J-XX:TieredStopAtLevel=1", "-noprompt")
    creation = "-importcert -file given/ca.crt -storetype JKS -keystore trust.jks -storepass"
    run(*keytool, *creation.split(), STORE_PASSWORD)
    refusal = list_topics("tls", {"ssl.truststore.location": "trust.jks"}, status=2)
    conversion = re.search(r"keytool (-importkeystore .*)", refusal.err)[1].split()
    run(*keytool, *conversion, "-srcstorepass", STORE_PASSWORD, "-deststorepass", STORE_PASSWORD)
    # As in Java, the type may still say JKS.
    converted = {"ssl.truststore.location": "truststore.p12", "ssl.truststore.type": "JKS"}
    list_topics("tls", converted, store="PKCS12")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ssl.truststore.password": "wrong-secret"}, "ssl.truststore.password is wrong"),
        ({"ssl.keystore.password": None}, "ssl.keystore.password is not set"),
        ({"ssl.key.password": "wrong-secret"}, "ssl.key.password is wrong"),
        ({"ssl.keystore.location": "given/truststore.p12"}, "has no private key"),
        ({"ssl.truststore.location": "given/client.key"}, "has no certificate"),
        ({"ssl.truststore.location": "absent"}, "cannot read absent: No such file"),
    ],
)
def test_unusable_store(list_topics, openssl, changes, message):
    result = list_topics("mtls", changes, store="PKCS12", status=2)
    assert re.search(rf"client.properties:\d+: ssl\..*{message}", result.err)


def test_protocols_and_suites_by_their_java_names(list_topics):
    list_topics("tls", {"ssl.enabled.protocols": "TLSv1.3"})
    suites = "TLS_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"
    assert "only TLS 1.2" in list_topics("tls", {"ssl.cipher.suites": suites}).err


def test_tls12_is_not_offered_when_left_out(kafka4, spawn, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    certificate = kafka4.credentials / "broker.pem"
    server = spawn("openssl", "s_server", "-tls1_2", "-accept", address, "-cert", certificate)
    server.wait_for(lambda seen: "ACCEPT" in seen.out)
    path = tmp_path / "client.properties"
    write_properties(path, kafka4.client_settings("tls") | {"ssl.enabled.protocols": "TLSv1.3"})
    run("kt-topics", "--list", "--bootstrap-server", address, "--command-config", path, status=1)
    server.wait_for(lambda seen: "no shared cipher" in seen.err)
