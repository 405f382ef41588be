"""The packages that cpack builds, installed by dpkg into a folder."""

import os
import re
import socket
from contextlib import closing

import pytest

from support import BUILD_DIR, ROOT, free_port, run, unique_name
from support.agent import netcat

pytestmark = pytest.mark.xdist_group("debian")

SERVICES = ["kt-agent", "kt-broker"]


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Each package's file by its name."""
    folder = tmp_path_factory.mktemp("packages")
    quick = ["-D", "CPACK_DEBIAN_COMPRESSION_TYPE=gzip"]
    run("cpack", "-B", folder, *quick, cwd=BUILD_DIR, umask=0o077, timeout=500)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


def dpkg(root, *arguments):
    forced = "--force-not-root,script-chrootless,depends,confold"
    path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
    # cpack's scripts for libkt0 run ldconfig, which would rebuild this machine's cache.
    (root.parent / "ldconfig").unlink(missing_ok=True)
    (root.parent / "ldconfig").symlink_to("/bin/true")
    options = [f"--root={root}", "--log=/dev/null", forced]
    return run("dpkg", *options, *arguments, env={"PATH": f"{root.parent}:{path}"})


@pytest.fixture
def root(packages, tmp_path):
    folder = tmp_path / "root"
    (folder / "var/lib/dpkg/updates").mkdir(parents=True)
    dpkg(folder, "--install", *packages.values())
    return folder


def depends(package):
    return run("dpkg-deb", "--field", package, "Depends").out.strip().split(", ")


def test_dependencies(packages):
    assert sorted(packages) == ["kt", "libkt-dev", "libkt0"]
    version = run("dpkg-deb", "--field", packages["libkt0"], "Version").out.strip()
    assert depends(packages["libkt-dev"]) == [f"libkt0 (= {version})"]

    library, commands = depends(packages["libkt0"]), depends(packages["kt"])
    assert "librdkafka1 (>= 2.0.2)" in set(library) & set(commands)
    library, commands = ({entry.split()[0] for entry in both} for both in (library, commands))
    assert {"libc6", "libjansson4"} <= library
    assert {"libcurl4", "libpcre2-8-0", "tzdata"} <= commands - library


def test_each_command_has_its_manual_and_completions(root):
    commands = sorted(os.listdir(root / "usr/bin"))
    assert set(SERVICES) < set(commands)
    for name in commands:
        assert (root / f"usr/share/man/man1/{name}.1.gz").is_file()
        assert (root / f"usr/share/bash-completion/completions/{name}").is_file()
        assert (root / f"usr/share/zsh/vendor-completions/_{name}").is_file()
    private = [path for path in root.glob("[eu]*/**/*") if not path.stat().st_mode & 0o004]
    assert private == [root / "etc/kt/agent.env"]


def test_a_program_builds_against_the_development_files(root, kt_broker, topic, tmp_path):
    (pc_file,) = root.rglob("kt.pc")
    flags = run("pkg-config", "--cflags", "--libs", pc_file).out.split()
    run("cc", ROOT / "examples/send_lines.c", *flags, "-o", tmp_path / "send_lines")
    (tmp_path / "lines").write_text("one\n")
    env = {"LD_LIBRARY_PATH": str(pc_file.parent.parent)}
    run(tmp_path / "send_lines", kt_broker.bootstrap, topic, tmp_path / "lines", env=env)
    assert read_first(root, kt_broker.bootstrap, topic) == ["one"]


def read_first(root, bootstrap, topic):
    options = ["--bootstrap-server", bootstrap, "--topic", topic, "--from-beginning"]
    return run(root / "usr/bin/kt-consume", *options, "--max-messages", "1").lines


def start_service(spawn, root, name, address):
    """Runs a unit's command as systemd would, up to its report of readiness."""
    unit = (root / f"usr/lib/systemd/system/{name}.service").read_text()
    options = re.search(r'^AGENT_OPTIONS="(.*)"', (root / "etc/kt/agent.env").read_text(), re.M)[1]
    line = re.search(r"^ExecStart=(.*)", unit, re.M)[1].replace("$AGENT_OPTIONS", options)
    program, *arguments = line.replace("/etc/", f"{root}/etc/").split()
    home = root / "var/lib" / name
    home.mkdir()
    with closing(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)) as manager:
        manager.bind(re.sub("^@", "\0", address))
        manager.settimeout(60)
        env = {"NOTIFY_SOCKET": address, "HOME": str(home)}
        process = spawn(root / "usr/bin" / program, *arguments, env=env, cwd=home)
        assert manager.recv(100) == b"READY=1"
    return process


def test_the_samples_carry_a_line_through_both_services(root, spawn, tmp_path):
    broker_port, agent_port = free_port(), free_port()
    ports = {"9092": broker_port, "44444": agent_port}
    for sample in (root / "etc/kt").iterdir():
        text = sample.read_text().replace("/var/lib/", f"{root}/var/lib/")
        sample.write_text(re.sub(r"\b(9092|44444)\b", lambda port: str(ports[port[0]]), text))
    broker = start_service(spawn, root, "kt-broker", str(tmp_path / "s"))
    agent = start_service(spawn, root, "kt-agent", f"@{unique_name('manager')}")

    assert netcat(agent_port, ["hello"]) == ["OK"]
    agent.stop(status=0)
    assert read_first(root, f"127.0.0.1:{broker_port}", "events") == ["hello"]
    broker.stop(status=0)


def test_upgrade_keeps_edits_and_purge_keeps_data(root, packages):
    settings, data = root / "etc/kt/server.properties", root / "var/lib/kt-broker/records"
    enabled = root / "etc/systemd/system/multi-user.target.wants/kt-broker.service"
    assert not enabled.parent.exists()
    for path in (data, enabled):
        path.parent.mkdir(parents=True)
    data.write_text("precious")
    enabled.symlink_to("/usr/lib/systemd/system/kt-broker.service")
    settings.write_text("num.partitions=3\n")

    dpkg(root, "--install", *packages.values())
    dpkg(root, "--remove", *packages)
    assert settings.read_text() == "num.partitions=3\n"
    assert enabled.is_symlink()
    assert not (root / "usr").exists()

    assert "the data in /var/lib/kt-broker is kept" in dpkg(root, "--purge", *packages).out
    assert data.read_text() == "precious"
    assert not enabled.is_symlink()
    assert not (root / "etc/kt").exists()
