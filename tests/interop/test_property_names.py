"""kt has an answer for every property of Kafka's Java clients."""

import pytest

from support import ROOT, free_port, run, write_properties
from support.kafka import java_command


@pytest.mark.parametrize("version", [3, 4])
def test_every_java_property_is_known_and_documented(version, tmp_path):
    names = run(*java_command("PropertyNames", version)).lines
    assert "acks" in names
    manual = (ROOT / "docs/properties.md").read_text()
    assert [name for name in names if f"`{name}`" not in manual] == []

    # Names are checked in order, so reaching the typo at the end shows that all were known.
    valid = {"security.protocol": "PLAINTEXT"} | {name: "1" for name in names if is_number(name)}
    path = tmp_path / "all.properties"
    write_properties(path, dict.fromkeys(names, "") | valid | {"akcs": "1"})
    nowhere = ("--bootstrap-server", f"127.0.0.1:{free_port()}")
    result = run("kt-topics", "--list", *nowhere, "--command-config", path, status=1)
    assert result.err.count("unknown property") == 1
    assert "did you mean acks?" in result.err


def is_number(name):
    return name.endswith((".ms", ".bytes", ".relogin"))
