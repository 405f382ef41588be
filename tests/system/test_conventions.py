"""What every command does alike."""

import pytest

from support import free_port, run

COMMANDS = [
    "kt-topics --list",
    "kt-groups --list",
    "kt-produce --topic t",
    "kt-consume --topic t",
    "kt-size --target 1MB/s",
]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--command-config absent", 1, "No such file"),
        ("--command-config mistyped", 2, "bootstrap.servers"),
        ("--command-config malformed", 2, "malformed"),
        ("--command-property request.timeout.ms=soon", 2, "request.timeout.ms"),
        ("--command-property security.protocol=TLS", 2, "security.protocol"),
    ],
)
def test_wrong_properties_give_one_status(command, flags, status, message, tmp_path):
    (tmp_path / "mistyped").write_text("boostrap.servers=x:1\n")
    (tmp_path / "malformed").write_text("client.id=\\uZZZZ\n")
    cluster = ["--bootstrap-server", f"127.0.0.1:{free_port()}"]
    result = run(*command.split(), *cluster, *flags.split(), input="", cwd=tmp_path, status=status)
    assert message in result.err
