"""Throwaway keys and certificates for an agent's TLS."""

from support.commands import run

PASSWORD = "store-secret"


def create_certificates(folder):
    """Writes server.{pem,p12} and locked.pem, for 127.0.0.1, and returns `folder`.

    They hold a chain through an intermediate to ca.crt. other.crt is an unrelated authority.
    """

    def openssl(arguments):
        return run("openssl", *arguments.split(), cwd=folder)

    def issue(name, issuer=None, options=""):
        signer = f"-CA {issuer}.crt -CAkey {issuer}.key" if issuer else ""
        openssl(
            f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
            f" -keyout {name}.key -out {name}.crt {signer} {options}"
        )

    def join(name, *parts):
        (folder / name).write_text("".join((folder / part).read_text() for part in parts))

    issue("ca")
    issue("other")
    issue("middle", "ca")
    issue("server", "middle", "-addext subjectAltName=IP:127.0.0.1")
    openssl(f"pkcs8 -topk8 -in server.key -out locked.key -passout pass:{PASSWORD}")
    join("server.pem", "server.key", "server.crt", "middle.crt")
    join("locked.pem", "middle.crt", "server.crt", "locked.key")
    openssl(f"pkcs12 -export -in server.pem -out server.p12 -passout pass:{PASSWORD}")
    return folder
