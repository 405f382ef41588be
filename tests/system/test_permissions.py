"""Files and folders that a command may not use: it says so, and loses nothing."""

import ctypes
import os
import signal

import pytest

from ktdev.signals import send_signal
from support import free_port, run
from support.agent import flow, roll_sink, rolled_lines

DENIED = "Permission denied"
PR_CAPBSET_DROP = 24
CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 1, 2
prctl = ctypes.CDLL(None).prctl


def obey_permissions():
    """For `preexec_fn`: makes modes bind a program that root starts, as they bind anyone else."""
    if os.geteuid() == 0:
        for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
            assert prctl(PR_CAPBSET_DROP, ctypes.c_ulong(capability)) == 0


@pytest.fixture
def logs(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def copier(agent, tmp_path, logs, out):
    """Starts an agent that copies the lines of `logs` to `out`, with the source named."""
    sources = {
        "spooldir": {"spoolDir": logs, "pollDelay": 10},
        "taildir": {
            "filegroups": "g",
            "filegroups.g": f"{logs}/.*",
            "positionFile": tmp_path / "positions.json",
        },
    }
    sinks = {"k1": roll_sink(out)}

    def start(kind):
        conf = flow(sources={"r1": {"type": kind} | sources[kind]}, sinks=sinks)
        return agent(conf, preexec_fn=obey_permissions)

    return start


@pytest.mark.parametrize("kind", ["spooldir", "taildir"])
def test_an_unreadable_file_is_named_and_read_once_it_may_be(copier, logs, out, kind):
    for name in ("closed", "open"):
        (logs / name).write_text(f"{name}\n")
    (logs / "closed").chmod(0)
    running = copier(kind)
    assert "logs/closed" in running.wait_for_log(DENIED).err
    running.wait_until(lambda: rolled_lines(out) == ["open"])
    (logs / "closed").chmod(0o600)
    running.wait_until(lambda: len(rolled_lines(out)) == 2)
    running.stop()
    assert rolled_lines(out) == ["open", "closed"]


@pytest.mark.parametrize("mode", [0o000, 0o400], ids=["unlisted", "not-entered"])
@pytest.mark.parametrize("kind", ["spooldir", "taildir"])
def test_a_folder_closed_for_a_while_loses_and_repeats_nothing(copier, logs, out, kind, mode):
    (logs / "first").write_text("first\n")
    running = copier(kind)
    running.wait_until(lambda: rolled_lines(out))
    send_signal(running.pid, signal.SIGSTOP)  # The second file must be unread as the folder closes.
    (logs / "second").write_text("second\n")
    logs.chmod(mode)
    send_signal(running.pid, signal.SIGCONT)
    running.wait_for_log(DENIED)
    logs.chmod(0o700)
    running.wait_until(lambda: "second" in rolled_lines(out))
    running.stop()
    assert rolled_lines(out) == ["first", "second"]


def test_a_file_that_cannot_be_completed_is_sent_once(copier, logs, out):
    (logs / "log").write_text("line\n")
    (logs / ".flumespool").mkdir()
    (logs / "log").chmod(0)
    running = copier("spooldir")
    running.wait_for_log("is left unfinished")
    logs.chmod(0o500)
    (logs / "log").chmod(0o600)
    running.wait_for_log("is delivered, but not completed")
    logs.chmod(0o700)
    running.wait_until((logs / "log.COMPLETED").exists)
    running.stop()
    assert rolled_lines(out) == ["line"]


def test_events_wait_for_a_sink_folder_that_cannot_be_written(copier, logs, out):
    (logs / "log").write_text("line\n")
    out.chmod(0o500)
    running = copier("spooldir")
    running.wait_for_log(DENIED)
    out.chmod(0o700)
    running.wait_until((logs / "log.COMPLETED").exists)
    running.stop()
    assert rolled_lines(out) == ["line"]


@pytest.mark.parametrize("leaf", ["", "data"])
def test_the_broker_names_a_data_folder_that_it_cannot_write(logs, leaf):
    logs.chmod(0o500)
    settings = [f"log.dirs={logs / leaf}", f"listeners=PLAINTEXT://127.0.0.1:{free_port()}"]
    flags = [f"--override={setting}" for setting in settings]
    result = run("kt-broker", *flags, status=1, preexec_fn=obey_permissions)
    assert str(logs) in result.err
    assert DENIED in result.err
