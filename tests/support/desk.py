"""A reader's desk: a folder and free loopback ports, on which a block of the docs can run.

The docs name well-known ports, other hosts and system folders. `Desk.localised` replaces those that
it knows, and refuses a text that still has an address afterwards.
"""

import contextlib
import functools
import os
import re
import shlex
import signal
from pathlib import Path

from ktdev.ports import HOST, free_port
from support.commands import BUILD_DIR, ROOT, Process, build_setting, run

COMMANDS = [
    f"kt-{name}"
    for name in ("agent", "broker", "consume", "groups", "perf", "produce", "size", "topics")
]
_PROGRAMS = {*COMMANDS, "./hello", "cat", "cc", "curl", "dot", "echo", "export", "jq", "kill"}
_PROGRAMS |= {"mv", "nc", "pkg-config", "tail"}

_HOSTS = r"localhost|kafka\d|namenode|collector-[ab]|collector\.example\.com|0\.0\.0\.0"
_BROKER_PORTS = ("9092", "9093")
_OTHER_PORTS = ("4545", "8020", "9870", "41414", "44444")

# What is followed by a host and its port, and what by a host alone.
_BEFORE_ADDRESS = (
    r"(?:\w://|--(?:bootstrap-server|broker-list|zookeeper)[ =]|(?:\.servers|_SERVER) ?= ?"
    r"|\b(?:curl|nc) (?:-\S+ )*(?!-|\w+://))"
)
_BEFORE_HOST = r"(?: -H |\.(?:hostname|host|bind) ?= ?)"
_NAMED_HOST = re.compile(rf"(?:{_BEFORE_ADDRESS}|{_BEFORE_HOST})([\w.-]+)|([\w.-]+):\d{{4,5}}\b")
_DEFAULT_PORT = re.compile(rf"{_BEFORE_ADDRESS}{re.escape(HOST)}(?![: ]\d)")
_NAMED_PORT = re.compile(rf"(?:{re.escape(HOST)}[: ]| -p |\.port ?= ?)(\d+)")


class UnsafeError(Exception):
    """The text would reach beyond the desk."""


def programs(command):
    """Yields the first word of each part of a command line."""
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    first = True
    for word in words:
        if word in ("|", "||", "&&", "&", ";", "("):
            first = True
        elif first and not re.match(r"\w+=", word):
            first = False
            yield word


class Desk:
    def __init__(self, folder, broker_port):
        self.folder = folder
        self.broker = f"{HOST}:{broker_port}"
        self.ports = dict.fromkeys(_BROKER_PORTS, str(broker_port)) | _spare_ports()
        folder.mkdir()

    def localised(self, text):
        text = re.sub(rf"(?<![\w.-])({_HOSTS})(?![\w.-])", HOST, text)
        text = re.sub(r"\b\d{4,5}\b", lambda number: self.ports.get(number[0], number[0]), text)
        text = re.sub(r"(?<=[ =])/(?=(etc|var)/)", f"{self.folder}/", text)
        for found in _NAMED_HOST.finditer(text):
            if (host := found[1] or found[2]) != HOST:
                raise UnsafeError(f"{host} is another host")
        for port in _NAMED_PORT.findall(text):
            if port != "0" and port not in self.ports.values():
                raise UnsafeError(f"{port} is a fixed port")
        if _DEFAULT_PORT.search(text):
            raise UnsafeError("an address without a port means a fixed port")
        return text

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def script(self, commands):
        """Returns a bash script that stops at the first command to fail, and names it."""
        lines = [f"source {shlex.quote(str(Path(__file__).with_suffix('.sh')))}"]
        for command in commands:
            if unknown := set(programs(command)) - _PROGRAMS:
                raise UnsafeError(f"{min(unknown)} is not a program that the desk runs")
            complaint = shlex.quote(f"failed: {command}")
            lines += [
                "{",
                self.localised(_finite(command)),
                f"}} || {{ echo {complaint}; exit 1; }}",
            ]
        return "\n".join([*lines, "stop_server"])

    def run(self, commands):
        """Runs the commands in one shell, and returns what they printed on both streams."""
        __tracebackhide__ = True
        script = "exec 2>&1\n" + self.script(commands)
        options = {"cwd": self.folder, "env": self._environment(), "start_new_session": True}
        with Process("bash", "-c", script, **options) as shell:
            try:
                return shell.finish().lines
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(shell.popen.pid, signal.SIGKILL)
                if (self.folder / "kt-data").exists():
                    run("kt-broker", "--stop", cwd=self.folder, status=None)

    def _environment(self):
        """Makes the build tree look installed."""
        flags = f"Cflags: -I{ROOT}/include\nLibs: -L{BUILD_DIR}/lib -lkt\n"
        self.write("pkgconfig/kt.pc", f"Name: kt\nDescription: kt\nVersion: 0\n{flags}")
        return {
            "HOME": str(self.folder),
            "PATH": f"{BUILD_DIR / 'bin'}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(self.folder / "pkgconfig"),
            "LD_LIBRARY_PATH": str(BUILD_DIR / "lib"),
            "KT_BOOTSTRAP_SERVER": self.broker,
            "DESK_BROKER": self.broker,
            "DESK_MONITORING_PORT": self.ports["41414"],
            "DESK_CC": build_setting("CMAKE_C_COMPILER"),
            "DESK_SANITIZE": build_setting("KT_SANITIZE"),
        }


@functools.cache
def _spare_ports():
    return {port: str(free_port()) for port in _OTHER_PORTS}


def _finite(command):
    """Makes a command end soon. desk.sh does the same for flags that the docs leave out."""
    command = re.sub(r"\s+# [^'\"]*$", "", command)
    command = command.removesuffix(" &")  # desk.sh puts it in the background, once it is ready.
    command = re.sub(r"\btail -F\b", "tail", command)
    command = re.sub(r"(--max-messages) \d{3,}", r"\1 10", command)
    command = re.sub(r"(--warmup-records) \d+", r"\1 100", command)
    return re.sub(r"(--num-records) \d+", r"\1 1000", command)
