"""An interactive bash or zsh on a terminal, with the built completions loaded."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios

import pytest

from support.commands import BUILD_DIR, TIMEOUT_S

SHARE = BUILD_DIR / "share"

# Ctrl-T prints the line being edited between marks, and clears it.
_SETUP = {
    "bash": r"""
        for file in "$SHARE"/bash-completion/completions/*; do source "$file"; done
        bind 'set completion-query-items 0'; bind 'set page-completions off'
        show() { printf '\1%s\2' "$READLINE_LINE"; READLINE_LINE=; }
        bind -x '"\C-t": show'
    """,
    "zsh": r"""
        fpath=("$SHARE"/zsh/site-functions $fpath)
        autoload -U compinit; compinit -u -D
        unsetopt auto_menu always_last_prompt; LISTMAX=1000; zstyle ':completion:*' verbose no
        show() { printf '\1%s\2' "$BUFFER"; BUFFER=; }
        zle -N show; bindkey -e; bindkey '^T' show
    """,
}
_ARGUMENTS = {"bash": ["--norc", "--noprofile"], "zsh": ["-f"]}


class Shell:
    def __init__(self, name, folder):
        self._terminal, other_end = pty.openpty()
        fcntl.ioctl(self._terminal, termios.TIOCSWINSZ, struct.pack("4H", 500, 200, 0, 0))
        env = {"PATH": os.environ["PATH"], "HOME": folder, "TERM": "vt100", "INPUTRC": os.devnull}
        self._process = subprocess.Popen(
            ["setsid", "--ctty", name, *_ARGUMENTS[name]],
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            cwd=folder,
            env=env | {"SHARE": SHARE, "SETUP": _SETUP[name]},
        )
        os.close(other_end)

    def __enter__(self):
        # Keys sent before the line editor has the terminal would be taken by the terminal itself.
        self._exchange("""eval "$SETUP"; PS1=ready'> '\n""", until="ready> ")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._terminal)

    def _exchange(self, keys, until="\2"):
        os.write(self._terminal, keys.encode())
        screen = b""
        while until.encode() not in screen:
            if not select.select([self._terminal], [], [], TIMEOUT_S)[0]:
                pytest.fail(f"no answer to {keys!r}: {screen!r}")
            screen += os.read(self._terminal, 65536)
        return screen.decode()

    def completed(self, line):
        """The line after one Tab."""
        return re.search("\1(.*)\2", self._exchange(f"{line}\t\x14"))[1]

    def listed(self, line):
        """The words on the screen once Tab has listed the candidates."""
        screen = self._exchange(f"{line}\t\t\t\x14").partition("\1")[0]
        return set(re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\0\a\b]", " ", screen).split())
