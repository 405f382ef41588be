"""What the system and interop tests share; docs/testing.md shows how to use it."""

from ktdev.layout import Spec, write_properties
from ktdev.ports import free_port
from ktdev.wait import wait_until
from support.commands import BUILD_DIR, ROOT, Process, Result, command_path, run
from support.names import unique_name

__all__ = [
    "BUILD_DIR",
    "ROOT",
    "Process",
    "Result",
    "Spec",
    "command_path",
    "free_port",
    "run",
    "unique_name",
    "wait_until",
    "write_properties",
]
