"""Command lines for the JVM: Kafka's own tools, and small Java programs of ours."""

import hashlib
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ktdev.cache import cache_dir, locked
from ktdev.errors import DevError, UnavailableError
from ktdev.jars import KAFKA, JarSet

_TOOLS = "org.apache.kafka.tools."
TOOLS = {
    "topics": _TOOLS + "TopicCommand",
    "console-producer": _TOOLS + "ConsoleProducer",
    "console-consumer": _TOOLS + "consumer.ConsoleConsumer",
    "consumer-groups": _TOOLS + "consumer.group.ConsumerGroupCommand",
    "get-offsets": _TOOLS + "GetOffsetShell",
    "delete-records": _TOOLS + "DeleteRecordsCommand",
    "log-dirs": _TOOLS + "LogDirsCommand",
    "producer-perf-test": _TOOLS + "ProducerPerformance",
    "consumer-perf-test": _TOOLS + "ConsumerPerformance",
    "configs": "kafka.admin.ConfigCommand",
    "dump-log": "kafka.tools.DumpLogSegments",
    "storage": "kafka.tools.StorageTool",
}
"""The main class behind each kafka-NAME.sh."""
_TOOLS_IN_3 = {"console-producer": "kafka.tools.ConsoleProducer"}

# These trade peak speed for start-up time, so benchmarks must not use them.
_QUICK_FLAGS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m"]
# What kafka-run-class.sh passes.
_STOCK_FLAGS = [
    "-server",
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:MaxInlineLevel=15",
]


def jdk_program(name: str) -> str:
    """Returns the path of java, javac or keytool."""
    if path := shutil.which(name):
        return path
    raise UnavailableError(f"{name} is not installed; Kafka needs a JDK, version 17 or later")


def jvm(jars: JarSet, *, quick: bool = True, classes: Path | None = None) -> list[str]:
    """Returns a `java` command line up to the main class. Warnings are logged to stderr."""
    classpath = jars.classpath() + (f":{classes}" if classes else "")
    return [
        jdk_program("java"),
        *(_QUICK_FLAGS if quick else _STOCK_FLAGS),
        "-Dfile.encoding=UTF-8",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        f"-Dlog4j.configuration={Path(__file__).with_name('log4j.properties').as_uri()}",
        "-cp",
        classpath,
    ]


def tool_command(name: str, version: int = 4, *, quick: bool = True) -> list[str]:
    """Returns the command line that stands for kafka-NAME.sh; `name` may also be a class."""
    tools = TOOLS | _TOOLS_IN_3 if version == 3 else TOOLS
    if name not in tools and "." not in name:
        raise DevError(f"no Kafka tool '{name}'; give a class name or one of: {', '.join(tools)}")
    return [*jvm(KAFKA[version], quick=quick), tools.get(name, name)]


@contextmanager
def sharing_classes(tool: list[str]) -> Iterator[list[str]]:
    """Halves the start-up cost of a `tool_command` that runs to its end within the block.

    The first run saves the classes that it loaded, and later ones map them.
    """
    java, *rest = tool
    identity = f"{Path(java).stat().st_mtime_ns} {tool}"
    archive = cache_dir("shared-classes") / hashlib.sha256(identity.encode()).hexdigest()[:16]
    quiet = "-Xlog:disable"  # The JVM would list the classes that it leaves out on stdout.
    if archive.exists():
        yield [java, quiet, f"-XX:SharedArchiveFile={archive}", *rest]
        return
    partial = archive.with_suffix(f".{uuid.uuid4().hex}")
    try:
        yield [java, quiet, f"-XX:ArchiveClassesAtExit={partial}", *rest]
        if partial.exists():
            partial.rename(archive)
    finally:
        partial.unlink(missing_ok=True)


def program_command(source: Path, jars: JarSet = KAFKA[4], *, quick: bool = True) -> list[str]:
    """Returns the command line that runs a one-file Java program, compiled on first use."""
    digest = hashlib.sha256(source.read_bytes() + jars.classpath().encode()).hexdigest()[:16]
    classes = cache_dir("classes") / f"{source.stem}-{digest}"
    with locked(classes):
        if not classes.is_dir():
            _compile(source, jars, classes)
    return [*jvm(jars, quick=quick, classes=classes), source.stem]


def _compile(source: Path, jars: JarSet, classes: Path) -> None:
    partial = classes.with_suffix(".partial")
    options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-encoding", "UTF-8", "-d", str(partial)]
    run_step([jdk_program("javac"), *options, "-cp", jars.classpath(), str(source)], "javac")
    partial.rename(classes)


def run_step(command: list[str], what: str, cwd: Path | None = None) -> None:
    """Runs a set-up command, whose output matters only if it fails."""
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise DevError(f"{what} failed with status {done.returncode}:\n{done.stdout}{done.stderr}")
