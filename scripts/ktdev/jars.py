"""Resolves sets of jars with Maven, once, into the cache."""

import hashlib
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ktdev.cache import cache_dir, locked
from ktdev.errors import UnavailableError

_POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>kt</groupId><artifactId>peer</artifactId><version>1</version>
  <dependencies>
{dependencies}
  </dependencies>
</project>
"""
_DEPENDENCY = (
    "    <dependency><groupId>{}</groupId><artifactId>{}</artifactId>"
    "<version>{}</version></dependency>"
)
_COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


@dataclass(frozen=True)
class JarSet:
    """Maven artifacts, each `group:artifact:version`, with all that they need at run time."""

    name: str
    artifacts: tuple[str, ...]

    def folder(self) -> Path:
        """Returns this set's place in the cache; editing the artifacts gives a new one."""
        digest = hashlib.sha256(" ".join(self.artifacts).encode()).hexdigest()[:8]
        return cache_dir("jars") / f"{self.name}-{digest}"

    def resolve(self) -> Path:
        """Returns the folder of jars, downloading them on first use."""
        lib = self.folder() / "lib"
        if not lib.is_dir():
            with locked(self.folder()):
                if not lib.is_dir():
                    self._download(lib)
        return lib

    def classpath(self) -> str:
        """Returns the jars in a fixed order, which class-data sharing depends on."""
        return ":".join(map(str, sorted(self.resolve().glob("*.jar"))))

    def _download(self, lib: Path) -> None:
        if not shutil.which("mvn"):
            raise UnavailableError(f"cannot fetch {self.name}: Maven (mvn) is not installed")
        print(f"Fetching {self.name} with Maven into {lib}", file=sys.stderr)
        partial = lib.with_name("lib.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        entries = (_DEPENDENCY.format(*artifact.split(":")) for artifact in self.artifacts)
        (lib.parent / "pom.xml").write_text(_POM.format(dependencies="\n".join(entries)))
        options = ["-DincludeScope=runtime", f"-DoutputDirectory={partial}"]
        maven = subprocess.run(
            ["mvn", "--batch-mode", "--quiet", _COPY_GOAL, *options],
            cwd=lib.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if maven.returncode != 0:
            cause = (maven.stdout + maven.stderr).strip().partition("\n")[0]
            raise UnavailableError(f"Maven could not fetch {self.name}: {cause}")
        partial.rename(lib)


def _kafka(version: str, *logging: str) -> JarSet:
    kafka = (f"org.apache.kafka:{name}:{version}" for name in ("kafka_2.13", "kafka-tools"))
    return JarSet(f"kafka-{version}", (*kafka, *logging))


KAFKA = {
    3: _kafka("3.9.2", "ch.qos.reload4j:reload4j:1.2.25"),
    4: _kafka("4.2.1", "org.slf4j:slf4j-simple:1.7.36"),
}
"""Apache Kafka's broker, clients and tools, by major version."""

FLUME = JarSet(
    "flume-1.11.0",
    (
        "org.apache.flume:flume-ng-node:1.11.0",
        "org.apache.flume.flume-ng-sinks:flume-ng-kafka-sink:1.11.0",
        "org.apache.flume.flume-ng-sources:flume-kafka-source:1.11.0",
        "org.apache.flume.flume-ng-channels:flume-kafka-channel:1.11.0",
        "org.apache.flume.flume-ng-sources:flume-taildir-source:1.11.0",
        "org.apache.flume.flume-ng-clients:flume-ng-log4jappender:1.11.0",
        "org.slf4j:slf4j-simple:1.7.36",
    ),
)
"""Apache Flume's agent, its Kafka components and TAILDIR source, and its Log4j appenders."""

_HADOOP_CLIENT = (
    "org.apache.hadoop:hadoop-client-api:3.4.1",
    "org.apache.hadoop:hadoop-client-runtime:3.4.1",
    "org.lz4:lz4-java:1.8.0",
    "ch.qos.reload4j:reload4j:1.2.25",
    "org.slf4j:slf4j-simple:1.7.36",
)

HDFS = JarSet(
    "hdfs-3.4.1",
    (
        *_HADOOP_CLIENT,
        "org.apache.hadoop:hadoop-client-minicluster:3.4.1",
        "javax.xml.bind:jaxb-api:2.3.1",
    ),
)
"""Hadoop's name node and data node."""

FLUME_HDFS = JarSet(
    "flume-hdfs-1.11.0",
    (
        "org.apache.flume:flume-ng-node:1.11.0",
        "org.apache.flume.flume-ng-sinks:flume-hdfs-sink:1.11.0",
        *_HADOOP_CLIENT,
        "com.github.luben:zstd-jni:1.5.6-4",
        "org.tukaani:xz:1.9",
    ),
)
"""Flume with its hdfs sink, Hadoop's client, and every codec of Avro's."""
