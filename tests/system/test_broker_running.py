"""Starting and stopping kt-broker."""

import fcntl
import os
import re
import signal
import socket
import subprocess

import pytest

from ktdev.admin import fetch_metadata
from ktdev.ports import is_listening
from support import command_path, run

ANY_PORT = ["--override", "listeners=PLAINTEXT://127.0.0.1:0"]


def address_in(result):
    """Returns the address in the ready line, which must be all of stdout."""
    return re.fullmatch(r"kt-broker is ready on (127\.0\.0\.1:[1-9]\d*)\n", result.out)[1]


def port_of(address):
    return int(address.rpartition(":")[2])


@pytest.fixture
def folder(tmp_path):
    """A working folder, whose daemon is stopped at the end."""
    yield tmp_path
    run("kt-broker", "--stop", cwd=tmp_path, status=None)


@pytest.mark.parametrize("signum", [signal.SIGTERM, signal.SIGINT])
def test_one_line_when_ready_and_a_clean_stop(spawn, tmp_path, signum):
    process = spawn("kt-broker", *ANY_PORT, cwd=tmp_path)
    address = address_in(process.wait_for(lambda result: result.out.endswith("\n")))
    assert address in run("kcat", "-L", "-b", address).out
    with socket.create_connection(("127.0.0.1", port_of(address))):
        result = process.stop(signum, status=0)
    assert (address_in(result), result.err) == (address, "")
    assert [path.name for path in tmp_path.iterdir()] == ["kt-data"]


def test_a_daemon_is_ready_on_return_and_gone_after_stop(folder):
    address = address_in(run("kt-broker", "--daemon", *ANY_PORT, cwd=folder))
    run("kt-produce", "--bootstrap-server", address, "--topic", "t", input="kept\n")
    assert "stopped" in run("kt-broker", "--stop", cwd=folder).err
    assert not is_listening(port_of(address))
    log = (folder / "kt-data/kt-broker.log").read_text().splitlines()
    assert re.fullmatch(rf"\d{{4}}-\S+Z INFO .* on {address}", log[0])
    assert log[-1].endswith("INFO stopped")

    address = address_in(run("kt-broker", "--daemon", *ANY_PORT, cwd=folder))
    assert run("kcat", "-C", "-e", "-b", address, "-t", "t").lines == ["kept"]


def test_a_daemon_keeps_none_of_its_callers_pipes(folder):
    reader, writer = os.pipe()
    command = [command_path("kt-broker"), "--daemon", *ANY_PORT]
    subprocess.run(
        command, cwd=folder, capture_output=True, pass_fds=[writer], check=True, timeout=60
    )
    os.close(writer)
    os.set_blocking(reader, False)
    assert os.read(reader, 1) == b""
    os.close(reader)


def test_a_daemons_remarks_reach_the_terminal_and_the_log(folder):
    unused = ["--override", "num.network.threads=3"]
    assert "num.network.threads" in run("kt-broker", "--daemon", *ANY_PORT, *unused, cwd=folder).err
    assert "num.network.threads" in (folder / "kt-data/kt-broker.log").read_text()


@pytest.mark.parametrize("mode", [[], ["--daemon"]])
def test_a_busy_port_or_folder_is_refused_with_the_cause(kt_broker, folder, mode):
    same_port = ["--override", f"listeners=PLAINTEXT://{kt_broker.bootstrap}"]
    result = run("kt-broker", *mode, *same_port, cwd=folder, status=1)
    assert f"{kt_broker.bootstrap}: the port is already in use" in result.err
    assert result.out == ""

    same_folder = ["--override", f"log.dirs={kt_broker.data}"]
    result = run("kt-broker", *mode, *ANY_PORT, *same_folder, cwd=folder, status=1)
    assert str(kt_broker.data) in result.err
    assert str(kt_broker.pid) in result.err


def test_stop_signals_no_process_but_a_running_broker(own_broker):
    broker = own_broker()
    stop = ["kt-broker", broker.folder / "server.properties", "--stop"]
    broker.kill()
    assert "no broker is running" in run(*stop, status=1).err
    with (broker.data / ".lock").open("r+") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert f"process {os.getpid()}, which is not kt-broker" in run(*stop, status=1).err


def test_an_override_beats_the_file_and_every_listener_is_served(spawn, tmp_path):
    (tmp_path / "server.properties").write_text(
        "listeners=A://127.0.0.1:0,B://127.0.0.1:0\n"
        "listener.security.protocol.map=A:PLAINTEXT,B:PLAINTEXT\n"
        "log.dirs=unused\n"
    )
    process = spawn("kt-broker", "server.properties", "--override", "log.dirs=used", cwd=tmp_path)
    ready = process.wait_for(lambda result: result.out.endswith("\n")).out
    first, second = ready.split()[-1].split(",")
    assert first != second
    for address in (first, second):
        assert f"at {address}" in run("kcat", "-L", "-b", address).out
    process.stop(status=0)
    assert (tmp_path / "used").is_dir()
    assert not (tmp_path / "unused").exists()


def test_the_descriptor_limit_is_raised(own_broker):
    broker = own_broker()
    broker.stop()
    broker.start(wrapper=["prlimit", "--nofile=64:512"])
    limit = run("prlimit", "--pid", broker.pid, "--nofile", "--noheadings", "--output", "SOFT")
    assert limit.out.strip() == "512"
    fetch_metadata(broker.bootstrap)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--daemon", "--stop"], 2, "exclude each other"),
        (["a.properties", "b.properties"], 2, "second settings file"),
        (["num.partitions=3"], 2, "--override"),
        (["--override", "num.partitions=many"], 2, "num.partitions"),
        (["--daemon", "--override", "num.partitions=many"], 2, "num.partitions"),
        (["absent.properties"], 1, "No such file"),
    ],
)
def test_a_wrong_command_line_starts_nothing(folder, arguments, status, message):
    assert message in run("kt-broker", *ANY_PORT, *arguments, cwd=folder, status=status).err
    assert not list(folder.iterdir())
