"""Short-lived topics, groups and clients beside the steady flow."""

import subprocess
from pathlib import Path

from ktdev.errors import DevError

_CODECS = ("none", "gzip", "snappy", "lz4", "zstd")


class Tools:
    """Runs kt's commands against one broker."""

    def __init__(self, programs: Path, bootstrap: str) -> None:
        self._programs, self._bootstrap = programs, bootstrap

    def command(self, words: str) -> list[str]:
        """Turns "topics --list" into a whole command line."""
        name, *rest = words.split()
        return [str(self._programs / f"kt-{name}"), *rest, "--bootstrap-server", self._bootstrap]

    def run(self, words: str, text: str = "") -> str:
        """Returns the command's output, and raises unless it succeeds."""
        done = subprocess.run(
            self.command(words),
            input=text,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        if done.returncode:
            raise DevError(f"kt-{words} ended with status {done.returncode}: {done.stderr}")
        return done.stdout


def churn(tools: Tools, number: int) -> None:
    """Takes a new topic and a new group through their whole lives."""
    topic, group = f"--topic brief-{number}", f"--group brief-{number}"
    engine = ("librdkafka", "direct")[number % 2]
    sending = f"--engine {engine} --compression-codec {_CODECS[number % len(_CODECS)]}"
    lines = [f"{key}:{number}" for key in range(200)]
    text = "".join(f"{line}\n" for line in lines)

    tools.run(f"topics --create {topic} --partitions 3")
    tools.run(f"produce {topic} {sending}", text)
    tools.run(f"topics --alter {topic} --partitions 4")
    read = tools.run(f"consume {topic} {group} --from-beginning --until-end").splitlines()
    if sorted(read) != sorted(lines):
        raise DevError(f"brief-{number} gave {len(read)} records that differ from those sent")
    tools.run("groups --describe --all-groups")
    tools.run(f"groups --reset-offsets {group} --all-topics --to-earliest --execute")
    tools.run(f"groups --delete {group}")
    tools.run(f"topics --delete {topic}")

    keyed = "--property parse.key=true --property key.separator=:"
    tools.run(f"produce --topic compacted {keyed} {sending}", text)
    latest = tools.run("consume --topic compacted --from-beginning --until-end").splitlines()
    if latest[-len(lines) :] != [str(number)] * len(lines):
        raise DevError(f"the compacted topic lacks the latest values in round {number}")
