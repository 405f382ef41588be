"""The TLS and SASL listeners of a test cluster, and the throwaway credentials for them."""

import shlex
from pathlib import Path

from ktdev.java import jdk_program, run_step
from ktdev.ports import HOST

USER = "app"
PASSWORD = "app-secret"
STORE_PASSWORD = "store-secret"
SCRAM_MECHANISMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")

LISTENERS = {"tls": "SSL", "mtls": "SSL", "sasl": "SASL_PLAINTEXT", "sasl_tls": "SASL_SSL"}
"""Each listener's security protocol. Only `mtls` demands a client certificate."""

_PLAIN_MODULE = "org.apache.kafka.common.security.plain.PlainLoginModule"
_SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"


def create_credentials(folder: Path) -> None:
    """Writes ca.crt, truststore.p12, and NAME.{key,crt,pem,p12} for `broker` and `client`.

    NAME.pem is the key followed by the certificate. The broker's certificate is valid for the
    address 127.0.0.1 only, so connecting to `localhost` fails host name verification.
    """

    def run(program: str, arguments: str) -> None:
        run_step([program, *shlex.split(arguments)], program, cwd=folder)

    def issue(name: str, options: str = "") -> None:
        files = f"-keyout {name}.key -out {name}.crt"
        run("openssl", f"req -x509 -newkey rsa:2048 -nodes -subj /CN=kt-{name} {files} {options}")

    folder.mkdir()
    issue("ca")
    for name in ("broker", "client"):
        issue(
            name,
            "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE"
            f" -addext subjectAltName=IP:{HOST}",
        )
        parts = ((folder / f"{name}.{kind}").read_text() for kind in ("key", "crt"))
        (folder / f"{name}.pem").write_text("".join(parts))
        run(
            "openssl",
            f"pkcs12 -export -in {name}.pem -out {name}.p12 -passout pass:{STORE_PASSWORD}",
        )
    # Java sees a truststore made by OpenSSL as empty.
    run(
        jdk_program("keytool"),
        "-J-XX:TieredStopAtLevel=1 -importcert -noprompt -alias ca -file ca.crt"
        f" -storetype PKCS12 -keystore truststore.p12 -storepass {STORE_PASSWORD}",
    )


def broker_settings(folder: Path) -> dict[str, str]:
    """Returns what a broker needs to serve LISTENERS with the credentials in `folder`."""
    settings = {
        **_store("keystore", "PEM", folder / "broker.pem"),
        **_store("truststore", "PEM", folder / "ca.crt"),
        "listener.name.mtls.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(("PLAIN", *SCRAM_MECHANISMS)),
    }
    logins = {"plain": f'{_PLAIN_MODULE} required user_{USER}="{PASSWORD}";'}
    logins |= {mechanism.lower(): f"{_SCRAM_MODULE} required;" for mechanism in SCRAM_MECHANISMS}
    for listener in ("sasl", "sasl_tls"):
        for mechanism, login in logins.items():
            settings[f"listener.name.{listener}.{mechanism}.sasl.jaas.config"] = login
    return settings


def client_settings(folder: Path, listener: str, store: str, mechanism: str) -> dict[str, str]:
    """Returns the Java client properties for one of LISTENERS; `store` is PEM or PKCS12."""
    protocol = LISTENERS[listener]
    trusted, own = {"PEM": ("ca.crt", "client.pem"), "PKCS12": ("truststore.p12", "client.p12")}[
        store
    ]
    settings = {"security.protocol": protocol}
    if protocol.endswith("SSL"):
        settings |= _store("truststore", store, folder / trusted)
    if listener == "mtls":
        settings |= _store("keystore", store, folder / own)
    if protocol.startswith("SASL"):
        module = _PLAIN_MODULE if mechanism == "PLAIN" else _SCRAM_MODULE
        settings["sasl.mechanism"] = mechanism
        settings["sasl.jaas.config"] = f'{module} required username="{USER}" password="{PASSWORD}";'
    return settings


def _store(role: str, kind: str, path: Path) -> dict[str, str]:
    settings = {f"ssl.{role}.type": kind, f"ssl.{role}.location": str(path)}
    if kind == "PKCS12":
        settings[f"ssl.{role}.password"] = STORE_PASSWORD
    return settings
