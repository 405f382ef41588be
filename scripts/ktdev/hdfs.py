"""A real HDFS on loopback, with one data node and WebHDFS."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ktdev.daemon import Daemon
from ktdev.jars import HDFS
from ktdev.java import program_command
from ktdev.ports import HOST, free_port


@dataclass(frozen=True)
class Hdfs:
    """The `host:port` of the name node, for Hadoop's own protocol and for HTTP."""

    rpc: str
    http: str


def _settings(hdfs: Hdfs, folder: Path) -> dict[str, str]:
    return {
        "fs.defaultFS": f"hdfs://{hdfs.rpc}",
        "hadoop.tmp.dir": str(folder / "data"),
        "dfs.replication": "1",
        "dfs.heartbeat.interval": "1s",  # A truncation waits for the next one.
        "dfs.namenode.safemode.extension": "0",
        "dfs.namenode.http-address": hdfs.http,
        "dfs.datanode.hostname": HOST,
        "dfs.datanode.address": f"{HOST}:0",
        "dfs.datanode.http.address": f"{HOST}:0",
        "dfs.datanode.ipc.address": f"{HOST}:0",
    }


@contextmanager
def running_hdfs(folder: Path) -> Iterator[Hdfs]:
    """Runs an empty HDFS, whose data and log are in `folder`, until the block ends."""
    hdfs = Hdfs(rpc=f"{HOST}:{free_port()}", http=f"{HOST}:{free_port()}")
    java, *program = program_command(Path(__file__).with_name("HdfsNodes.java"), HDFS)
    settings = (f"{name}={value}" for name, value in _settings(hdfs, folder).items())
    daemon = Daemon(folder)
    daemon.start([java, f"-Djava.io.tmpdir={folder}", *program, *settings])
    try:
        daemon.wait_for(lambda: b"HDFS is ready" in daemon.log.read_bytes())
        yield hdfs
    finally:
        daemon.stop()
