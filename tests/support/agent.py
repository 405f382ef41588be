"""kt-agent as the tests see it. The `agent` fixture starts one; docs/testing.md shows how."""

import signal
import socket
import textwrap
from pathlib import Path

from support.commands import TIMEOUT_S, Process, run
from support.names import unique_name


def flow(*, sources, sinks, channels=None, groups=None, name="a1"):
    """Returns a configuration, from dicts of each component's properties by its name.

    The default channel is c1, in memory. A source feeds every channel, and a sink takes from the
    first, unless its properties say otherwise.
    """
    channels = channels or {
        "c1": {"type": "memory", "capacity": 10000, "transactionCapacity": 1000}
    }
    kinds = {
        "sources": (sources, {"channels": " ".join(channels)}),
        "channels": (channels, {}),
        "sinks": (sinks, {"channel": next(iter(channels))}),
        "sinkgroups": (groups, {}),
    }
    lines = []
    for kind, (components, defaults) in kinds.items():
        if components:
            lines.append(f"{name}.{kind} = {' '.join(components)}")
        for component, properties in (components or {}).items():
            for key, value in (defaults | properties).items():
                lines.append(f"{name}.{kind}.{component}.{key} = {_escaped(value)}")
    return "\n".join(lines) + "\n"


def _escaped(value):
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text.replace("\\", "\\\\").replace("\n", "\\n")


def conf_file(folder, conf):
    """Returns the path of `conf`, which is a path already or text to save in `folder`."""
    if isinstance(conf, Path):
        return conf
    path = folder / f"{unique_name('agent')}.conf"
    path.write_text(textwrap.dedent(conf))
    return path


def check(folder, conf, *arguments, name="a1", **options):
    """Runs `kt-agent --check`. Other keywords are those of `run`."""
    __tracebackhide__ = True
    command = ["kt-agent", "--check", "-n", name, "-f", conf_file(folder, conf), *arguments]
    return run(*command, **({"cwd": folder} | options))


def roll_sink(folder, **properties):
    """Returns the properties of a file_roll sink into `folder`, which it creates."""
    folder.mkdir(exist_ok=True)
    return {"type": "file_roll", "sink.directory": folder, "sink.rollInterval": 0} | properties


def rolled_lines(folder):
    """Returns the whole lines that file_roll sinks have written, as text, oldest file first."""
    paths = sorted(folder.iterdir(), key=lambda path: (len(path.name), path.name))
    lines = (line for path in paths for line in path.read_bytes().split(b"\n")[:-1])
    return [line.decode(errors="surrogateescape") for line in lines]


def netcat(port, lines):
    """Sends lines of text to a netcat source, and returns its answers."""
    with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as peer:
        peer.sendall("".join(f"{line}\n" for line in lines).encode())
        peer.shutdown(socket.SHUT_WR)
        with peer.makefile() as answers:
            return answers.read().splitlines()


class Logging:
    """Something that runs as `self.process`, and logs to stderr."""

    @property
    def log(self):
        """The stderr of the latest run."""
        return self.process.snapshot().err

    def wait_for_log(self, text, timeout=TIMEOUT_S):
        __tracebackhide__ = True
        return self.process.wait_for(lambda result: text in result.err, timeout)

    def wait_until(self, condition, timeout=TIMEOUT_S):
        """Waits until `condition()` holds; if it never does, the failure shows the log."""
        __tracebackhide__ = True
        return self.process.wait_for(lambda _: condition(), timeout)


class Agent(Logging):
    """A kt-agent that can be stopped, killed and started again. `folder` is its $HOME and cwd."""

    def __init__(self, folder, conf, *arguments, name="a1", drain_ms=None, env=None, **options):
        self.conf = conf_file(folder, conf)
        self.name = name
        self.process = None
        drain = [] if drain_ms is None else ["--drain-timeout-ms", drain_ms]
        self._command = ["kt-agent", "-n", name, "-f", self.conf, *drain, *arguments]
        self._options = {"cwd": folder, "env": {"HOME": str(folder)} | (env or {})} | options

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.__exit__()
        self.process = None

    @property
    def pid(self):
        return self.process.popen.pid

    @property
    def logged(self):
        """The lines that its logger sinks have written."""
        return self.process.snapshot().lines

    def start(self, *, wait=True):
        """Starts it and waits until every port is bound."""
        __tracebackhide__ = True
        self.__exit__()
        self.process = Process(*self._command, **self._options)
        if wait:
            self.wait_for_log(f"agent {self.name} is running")
        return self

    def stop(self, status=0):
        """Sends SIGTERM and returns the Result. The status is 1 if events were lost."""
        __tracebackhide__ = True
        return self.process.stop(status=status)

    def kill(self):
        __tracebackhide__ = True
        return self.process.stop(signal.SIGKILL, status=-signal.SIGKILL)
