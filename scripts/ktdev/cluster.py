"""A real Apache Kafka cluster on loopback.

All that is known of a cluster is in its folder, so one process can start it and others use it,
kill its brokers or stop it.
"""

import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ktdev import security
from ktdev.admin import Metadata, create_topic, fetch_metadata, serves
from ktdev.daemon import Daemon
from ktdev.errors import DevError
from ktdev.jars import KAFKA
from ktdev.java import jvm, run_step, tool_command
from ktdev.layout import Layout, Spec, write_properties
from ktdev.ports import HOST, is_listening
from ktdev.wait import wait_until
from ktdev.zookeeper import znode_exists

_LAYOUT_FILE = "cluster.json"
_SETTINGS_FILE = "server.properties"
_ZOOKEEPER_MAIN = "org.apache.zookeeper.server.ZooKeeperServerMain"


class Cluster:
    """The cluster in `folder`. Brokers are numbered from 1."""

    def __init__(self, folder: Path) -> None:
        if not self.exists(folder):
            raise DevError(f"no cluster in {folder}; start one with scripts/kafka-cluster start")
        self.folder = folder.absolute()
        self.layout = Layout.load(folder / _LAYOUT_FILE)
        self.spec = self.layout.spec
        self.credentials = self.folder / "credentials"
        self.brokers = {
            node: Daemon(self.folder / f"broker-{node}") for node in range(1, self.spec.brokers + 1)
        }
        name = "zookeeper" if self.spec.version == 3 else "controller"
        self.coordinator = None if self.layout.combined else Daemon(self.folder / name)

    @staticmethod
    def exists(folder: Path) -> bool:
        """Tells whether `folder` holds a cluster, running or not."""
        return (folder / _LAYOUT_FILE).is_file()

    @staticmethod
    def start(folder: Path, spec: Spec) -> "Cluster":
        """Starts a cluster in a new or empty folder. It runs until `stop`, even if we exit."""
        if Cluster.exists(folder):
            raise DevError(f"{folder} already holds a cluster; stop it first")
        if folder.exists() and any(folder.iterdir()):
            raise DevError(f"{folder} is not empty, and stopping the cluster would delete it")
        jvm(KAFKA[spec.version])  # Fail for want of Java or jars before creating anything.
        folder.mkdir(parents=True, exist_ok=True)
        Layout.plan(spec).save(folder / _LAYOUT_FILE)
        cluster = Cluster(folder)
        try:
            cluster._boot()
        except BaseException:
            cluster.stop()
            raise
        return cluster

    def stop(self) -> None:
        """Kills every process of the cluster and deletes its folder."""
        for daemon in self.daemons:
            daemon.stop()
        shutil.rmtree(self.folder)

    @property
    def daemons(self) -> list[Daemon]:
        """The brokers, then ZooKeeper or the controller if that is a process of its own."""
        return [*self.brokers.values(), *filter(None, [self.coordinator])]

    @property
    def bootstrap(self) -> str:
        """The plaintext addresses of all brokers, separated by commas."""
        return self.address()

    @property
    def zookeeper(self) -> str:
        """ZooKeeper's `host:port[/chroot]`."""
        if self.spec.version != 3:
            raise DevError("only a Kafka 3 cluster has ZooKeeper")
        return self.layout.zookeeper

    def address(self, listener: str = "plaintext", node: int | None = None) -> str:
        """Returns a listener's address on one broker, or on all."""
        nodes = [node] if node else self.brokers
        return ",".join(f"{HOST}:{self.layout.ports[n - 1][listener]}" for n in nodes)

    def client_settings(
        self, listener: str, *, store: str = "PEM", mechanism: str = "PLAIN"
    ) -> dict[str, str]:
        """Returns the Java client properties that reach a secure listener."""
        settings = security.client_settings(self.credentials, listener, store, mechanism)
        return {"bootstrap.servers": self.address(listener), **settings}

    def tool_command(self, name: str) -> list[str]:
        """Returns the command line of this version's kafka-NAME.sh, aimed at this cluster."""
        command = tool_command(name, self.spec.version, quick=self.spec.quick)
        return [*command, "--bootstrap-server", self.bootstrap]

    def metadata(self, node: int | None = None) -> Metadata:
        """Returns the view of one broker, by default the first that is running."""
        running = (n for n, broker in self.brokers.items() if broker.pid)
        return fetch_metadata(self.address(node=node or next(running, 1)))

    def create_topic(
        self,
        name: str,
        partitions: int = 1,
        replicas: int = 1,
        *,
        config: Mapping[str, object] | None = None,
        assignment: Sequence[Sequence[int]] = (),
    ) -> str:
        """Creates a topic, waits until its leaders are known and serve it, and returns `name`.

        `assignment` lists each partition's brokers, and replaces the two counts.
        """
        view = self.metadata()
        shape = list(assignment) or (partitions, replicas)
        create_topic(self.address(node=view.controller), name, shape, config or {})
        for node in view.brokers:
            wait_until(partial(self._sees_leaders, node, name), f"leaders for {name}")
        return name

    def kill_broker(self, node: int, signum: signal.Signals = signal.SIGKILL) -> None:
        """Ends a broker and waits for its exit; the others notice a few seconds later."""
        self.brokers[node].stop(signum)

    def launch_broker(self, node: int) -> None:
        """Starts a broker that is down, without waiting for it."""
        self._launch(self.brokers[node])

    def start_brokers(self, *nodes: int) -> None:
        """Starts those of `nodes` that are down, and waits until they serve clients."""
        down = [node for node in nodes if not self.brokers[node].pid]
        for node in down:
            wait_until(partial(self._is_forgotten, node), f"broker {node}'s session to expire")
        self._launch_brokers(down)

    def heal(self) -> None:
        """Resumes or restarts every broker, and waits until every replica is in sync."""
        for daemon in self.daemons:
            daemon.send(signal.SIGCONT)
        self.start_brokers(*self.brokers)
        for node, broker in self.brokers.items():
            broker.wait_for(partial(self._sees_all_in_sync, node))

    def _boot(self) -> None:
        for daemon in self.daemons:
            daemon.folder.mkdir()
        if self.spec.secure:
            security.create_credentials(self.credentials)
        for node, broker in self.brokers.items():
            settings = self.layout.broker_settings(node, self.credentials)
            write_properties(broker.folder / _SETTINGS_FILE, settings)
        if self.spec.version == 3:
            self._boot_with_zookeeper()
        else:
            self._boot_with_kraft()
        self.heal()

    def _boot_with_zookeeper(self) -> None:
        assert self.coordinator
        write_properties(self.coordinator.folder / "zoo.cfg", self.layout.zookeeper_settings())
        self.coordinator.start([*jvm(KAFKA[3]), _ZOOKEEPER_MAIN, "./zoo.cfg"])
        self.coordinator.wait_for(partial(is_listening, self.layout.coordinator_port))
        self._launch_brokers(list(self.brokers))
        for mechanism in security.SCRAM_MECHANISMS if self.spec.secure else ():
            user = ["--entity-type", "users", "--entity-name", security.USER]
            change = ["--alter", "--add-config", f"{mechanism}=[password={security.PASSWORD}]"]
            run_step([*self.tool_command("configs"), *user, *change], "adding a SCRAM user")

    def _boot_with_kraft(self) -> None:
        if self.coordinator:
            settings = self.layout.controller_settings()
            write_properties(self.coordinator.folder / _SETTINGS_FILE, settings)
            self._format(self.coordinator)
            self._launch(self.coordinator)
            for node in self.brokers:
                self._format_broker(node)
        else:
            self._format(self.brokers[1])
        self._launch_brokers(list(self.brokers))

    def _format(self, controller: Daemon) -> None:
        arguments = ["format", "-t", self.layout.cluster_id, "-c", _SETTINGS_FILE]
        for mechanism in security.SCRAM_MECHANISMS if self.spec.secure else ():
            user = f"name={security.USER},password={security.PASSWORD}"
            arguments += ["--add-scram", f"{mechanism}=[{user}]"]
        run_step([*tool_command("storage"), *arguments], "kafka-storage", cwd=controller.folder)

    def _format_broker(self, node: int) -> None:
        """Writes all that kafka-storage.sh would for a plain broker, and saves a JVM start."""
        data = self.brokers[node].folder / "data"
        data.mkdir()
        identity = {"version": 1, "cluster.id": self.layout.cluster_id, "node.id": node}
        write_properties(data / "meta.properties", identity)

    def _launch(self, daemon: Daemon) -> None:
        heap = [] if self.spec.quick else ["-Xms1g", "-Xmx1g"]
        java = jvm(KAFKA[self.spec.version], quick=self.spec.quick)
        daemon.start([*java, *heap, "kafka.Kafka", _SETTINGS_FILE])

    def _launch_brokers(self, nodes: list[int]) -> None:
        for node in nodes:
            self.launch_broker(node)
        for node in nodes:
            self.brokers[node].wait_for(partial(self._is_serving, node))

    def _view(self, node: int) -> Metadata:
        """Returns a broker's metadata, which is empty while it does not answer."""
        try:
            return fetch_metadata(self.address(node=node), timeout=2)
        except OSError:
            return Metadata(brokers={}, controller=-1, topics={})

    def _is_serving(self, node: int) -> bool:
        return node in self._view(node).brokers

    def _is_forgotten(self, node: int) -> bool:
        """Tells whether a dead broker may return: Kafka 3 exits if it finds its own znode."""
        if self.spec.version == 4:
            return True
        znode = f"{self.spec.chroot}/brokers/ids/{node}"
        return not znode_exists(self.layout.coordinator_port, znode)

    def _sees_leaders(self, node: int, topic: str) -> bool:
        partitions = self._view(node).topics.get(topic, [])
        if not partitions or any(partition.leader < 0 for partition in partitions):
            return False
        its_own = [partition.index for partition in partitions if partition.leader == node]
        return not its_own or serves(self.address(node=node), topic, its_own)

    def _sees_all_in_sync(self, node: int) -> bool:
        view = self._view(node)
        return view.brokers.keys() == self.brokers.keys() and all(
            partition.leader >= 0 and len(partition.isr) == len(partition.replicas)
            for partitions in view.topics.values()
            for partition in partitions
        )


@contextmanager
def temporary_cluster(spec: Spec) -> Iterator[Cluster]:
    """Runs a cluster for the length of a `with` block."""
    with TemporaryDirectory(prefix="kt-kafka-") as parent:
        cluster = Cluster.start(Path(parent) / "cluster", spec)
        try:
            yield cluster
        finally:
            cluster.stop()
