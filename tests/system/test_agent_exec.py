"""The exec source."""

import subprocess
from pathlib import Path

import pytest

from support import wait_until
from support.agent import check, flow, roll_sink, rolled_lines

SHELL = "/bin/sh -c"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def exec_flow(out):
    def make(command, channels=None, **properties):
        source = {"type": "exec", "command": command, **properties}
        return flow(sources={"r1": source}, channels=channels, sinks={"k1": roll_sink(out)})

    return make


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def run_to_end(agent, conf):
    running = agent(conf, drain_ms=100_000)
    running.wait_for_log("the command has ended with status 0")
    return running.stop()


def test_lf_cr_and_crlf_end_lines_and_bytes_pass_unchanged(agent, exec_flow, out, tmp_path):
    (tmp_path / "input").write_bytes(b"a\nb\r\nc\rd\n\n\xff\x00\nlast")
    run_to_end(agent, exec_flow("cat  \tinput"))
    assert rolled_lines(out) == ["a", "b", "c", "d", "", "\udcff\x00", "last"]


def test_without_a_shell_nothing_is_interpreted(agent, exec_flow, out):
    result = run_to_end(agent, exec_flow("echo 'a  b' | $HOME *"))
    assert rolled_lines(out) == ["'a b' | $HOME *"]
    assert "set shell = /bin/sh -c" in result.err


def test_a_long_line_is_split_with_a_warning(agent, exec_flow, out):
    result = run_to_end(agent, exec_flow(r"printf abcd\nabcdefghi\n", **{"kt.maxLineBytes": 4}))
    assert rolled_lines(out) == ["abcd", "abcd", "efgh", "i"]
    assert "kt.maxLineBytes" in result.err


def test_a_full_channel_slows_the_command_and_drops_nothing(agent):
    sources = {"r1": {"type": "exec", "command": "seq -w 100000"}}
    channels = {"c1": {"type": "memory", "keep-alive": 0}}
    conf = flow(sources=sources, channels=channels, sinks={"k1": {"type": "logger"}})
    running = agent(conf, stdout=subprocess.PIPE)
    running.wait_for_log("channel c1 is full")
    for number in range(1, 100_001):
        assert running.process.popen.stdout.readline().endswith(b" %06d }\n" % number)
    assert "100000 events accepted, 100000 delivered" in running.stop().err


@pytest.mark.parametrize(
    ("command", "shell", "message"),
    [
        ("echo first >&2; echo why >&2; exit 3", SHELL, "the command ended with status 3: why"),
        ("kill -KILL $$", SHELL, "the command ended with signal 9"),
        ("./absent", "", "cannot run ./absent: No such file"),
    ],
)
def test_a_failed_command_is_reported_and_fails_the_exit(agent, exec_flow, command, shell, message):
    running = agent(exec_flow(command, shell=shell))
    running.wait_for_log(f"error: source r1: has stopped for good: {message}")
    assert "first" not in running.stop(status=1).err


def test_restart_runs_it_again_and_leaks_no_descriptor(agent, exec_flow, out):
    command = "printf $(ls /proc/$PPID/fd | wc -l); echo oops >&2; exit 1"
    running = agent(
        exec_flow(command, shell=SHELL, restart=True, restartThrottle=1, logStdErr=True)
    )
    running.wait_until(lambda: len(rolled_lines(out)) >= 20)
    assert "source r1: stderr: oops" in running.stop().err
    counts = [int(line) for line in rolled_lines(out)]
    assert counts[19] < counts[0] + 10


def test_the_command_inherits_no_signal_settings_or_descriptors(agent, exec_flow, out):
    run_to_end(agent, exec_flow("grep -E ^Sig(Blk|Ign) /proc/self/status"))
    standard_signals = (1 << 31) - 1
    assert [int(line.split()[1], 16) & standard_signals for line in rolled_lines(out)] == [0, 0]
    run_to_end(agent, exec_flow("ls /proc/self/fd"))
    assert rolled_lines(out)[2:] == ["0", "1", "2", "3"]  # the last is ls's own


def test_what_the_command_writes_when_told_to_stop_is_delivered(agent, exec_flow, out):
    command = "trap 'printf bye; exit' TERM; echo hello; sleep 1000 & wait"
    running = agent(exec_flow(command, shell=SHELL))
    running.wait_until(lambda: rolled_lines(out))
    running.stop()
    assert rolled_lines(out) == ["hello", "bye"]


@pytest.mark.parametrize("ending", ["stop", "kill"])
@pytest.mark.parametrize("wrapper", ["", "timeout 1000 ", "setsid "])
def test_a_stubborn_command_and_its_children_die_with_the_agent(
    agent, exec_flow, out, ending, wrapper
):
    command = "trap '' TERM PIPE; echo $$; sleep 1000 & echo $!; wait"
    running = agent(exec_flow(command, shell=wrapper + SHELL))
    running.wait_until(lambda: len(rolled_lines(out)) == 2)
    pids = rolled_lines(out)
    assert all(map(is_alive, pids))
    getattr(running, ending)()
    wait_until(lambda: not any(map(is_alive, pids)))
    assert ("is killed; whatever it has not yet written" in running.log) == (ending == "stop")


def test_check_starts_no_command_and_shows_no_arguments(exec_flow, tmp_path):
    result = check(tmp_path, exec_flow("touch secret"))
    assert not (tmp_path / "secret").exists()
    assert "touch" in result.out
    assert "secret" not in result.out + result.err


@pytest.mark.parametrize(
    ("charset", "message"), [("UTF-16", "does not end lines"), ("runes", "not a character set")]
)
def test_an_unusable_charset_is_a_fault(exec_flow, tmp_path, charset, message):
    result = check(tmp_path, exec_flow("true", charset=charset), status=None)
    assert result.status != 0
    assert message in result.err
