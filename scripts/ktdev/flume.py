"""Command lines for Apache Flume 1.11: its agent, its avro-client, and programs that use its jars.

Nothing here checks a configuration: whoever writes one keeps its addresses on loopback.
"""

from pathlib import Path

from ktdev.jars import FLUME, JarSet
from ktdev.java import jvm, program_command

# Only a later -D overrides the level that `jvm` sets, and these lines tell when it has started.
_PROGRESS = [
    f"-Dorg.slf4j.simpleLogger.log.org.apache.flume.{name}=info"
    for name in ("node", "instrumentation", "source", "sink.LoggerSink")
]


def agent_command(
    conf: Path,
    home: Path,
    name: str = "a1",
    *,
    quick: bool = True,
    heap: str = "512m",
    jars: JarSet = FLUME,
) -> list[str]:
    """Returns what stands for `flume-ng agent`. Flume keeps its default folders under `home`."""
    return [
        *jvm(jars, quick=quick),
        f"-Xmx{heap}",
        f"-Duser.home={home}",
        *_PROGRESS,
        "org.apache.flume.node.Application",
        *("-n", name, "-f", str(conf), "--no-reload-conf"),
    ]


def avro_client_command() -> list[str]:
    """Returns what stands for `flume-ng avro-client`."""
    return [*jvm(FLUME), "org.apache.flume.client.avro.AvroCLIClient"]


def flume_program_command(source: Path) -> list[str]:
    """Returns the command line of a one-file Java program that uses Flume's or Log4j's classes."""
    return program_command(source, FLUME)
