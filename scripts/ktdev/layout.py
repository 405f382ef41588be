"""What a cluster consists of: the choices made for it, its ports, and each node's settings."""

import base64
import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ktdev import security
from ktdev.ports import HOST, free_port

CONTROLLER_ID = 100

# Small heaps, failover within seconds, and no waiting for more members of a new group.
_QUICK_SETTINGS = {
    "log.cleaner.dedupe.buffer.size": "2097152",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.num.partitions": "1",
}
_QUICK_FAILOVER = {
    3: {"zookeeper.session.timeout.ms": "4000", "zookeeper.connection.timeout.ms": "60000"},
    4: {"broker.session.timeout.ms": "3000", "broker.heartbeat.interval.ms": "500"},
}


@dataclass(frozen=True)
class Spec:
    """The kind of cluster wanted."""

    version: int = 4
    """4 for Kafka 4.x with KRaft, 3 for Kafka 3.9 with ZooKeeper."""
    brokers: int = 1
    secure: bool = False
    """Adds the listeners of `security.LISTENERS` beside the plaintext one."""
    proxied: bool = False
    """Adds the listener `proxied`, which advertises the port `proxy`: the caller relays that."""
    chroot: str = ""
    """The ZooKeeper path that the cluster lives under, such as /kafka."""
    quick: bool = True
    """Tunes for tests. False keeps Kafka's own JVM flags and settings, for benchmarks."""
    port: int | None = None
    """The first broker's plaintext port; by default a free one."""
    settings: dict[str, str] = field(default_factory=dict)
    """Broker settings that override all others."""


@dataclass(frozen=True)
class Layout:
    """A Spec with its ports and identity chosen."""

    spec: Spec
    cluster_id: str
    coordinator_port: int
    """Where ZooKeeper or the KRaft controller listens."""
    ports: list[dict[str, int]]
    """For each broker, the port of each listener."""

    @classmethod
    def plan(cls, spec: Spec) -> "Layout":
        """Chooses free ports."""
        listeners = ["plaintext", *(security.LISTENERS if spec.secure else ())]
        listeners += ["proxied", "proxy"] if spec.proxied else []
        ports = [{name: free_port() for name in listeners} for _ in range(spec.brokers)]
        if spec.port:
            ports[0]["plaintext"] = spec.port
        # The first byte keeps the text from starting with '-', which would read as an option.
        cluster_id = base64.urlsafe_b64encode(b"\x90" + uuid.uuid4().bytes[1:]).decode()
        return cls(spec, cluster_id.rstrip("="), free_port(), ports)

    @classmethod
    def load(cls, path: Path) -> "Layout":
        """Reads what `save` wrote."""
        fields = json.loads(path.read_text())
        return cls(Spec(**fields.pop("spec")), **fields)

    def save(self, path: Path) -> None:
        """Writes the layout as JSON."""
        path.write_text(json.dumps(asdict(self), indent=2) + "\n")

    @property
    def combined(self) -> bool:
        """Whether the only broker is also the controller. Otherwise any broker can be killed."""
        return self.spec.version == 4 and self.spec.brokers == 1

    @property
    def zookeeper(self) -> str:
        """The value of zookeeper.connect."""
        return f"{HOST}:{self.coordinator_port}{self.spec.chroot}"

    def zookeeper_settings(self) -> dict[str, str]:
        """Returns zoo.cfg."""
        return {
            "dataDir": "./data",
            "clientPortAddress": HOST,
            "clientPort": str(self.coordinator_port),
            "tickTime": "1000",
            "maxClientCnxns": "0",
            "admin.enableServer": "false",
        }

    def controller_settings(self) -> dict[str, str]:
        """Returns server.properties for a controller that is not a broker."""
        return {
            **self._common_settings(),
            "process.roles": "controller",
            "node.id": str(CONTROLLER_ID),
            "listeners": self._controller_listener,
            **self.spec.settings,
        }

    def broker_settings(self, node: int, credentials: Path) -> dict[str, str]:
        """Returns server.properties for a broker; nodes count from 1."""
        ports = dict(self.ports[node - 1])
        protocols = {"plaintext": "PLAINTEXT", "controller": "PLAINTEXT", **security.LISTENERS}
        detours = {}
        if self.spec.proxied:
            protocols["proxied"] = "PLAINTEXT"
            detours["proxied"] = ports.pop("proxy")
        listeners = _endpoints(ports)
        settings = self._common_settings() | {
            "listeners": f"{listeners},{self._controller_listener}" if self.combined else listeners,
            "advertised.listeners": _endpoints(ports | detours),
            "listener.security.protocol.map": ",".join(
                f"{name.upper()}:{protocol}" for name, protocol in protocols.items()
            ),
        }
        if self.spec.version == 3:
            settings |= {"broker.id": str(node), "zookeeper.connect": self.zookeeper}
        else:
            roles = "broker,controller" if self.combined else "broker"
            settings |= {"node.id": str(node), "process.roles": roles}
        if self.spec.secure:
            settings |= security.broker_settings(credentials)
        return settings | self.spec.settings

    @property
    def _controller_listener(self) -> str:
        return f"CONTROLLER://{HOST}:{self.coordinator_port}"

    def _common_settings(self) -> dict[str, str]:
        replicas = str(min(self.spec.brokers, 3))
        settings = {
            "log.dirs": "data",
            "offsets.topic.replication.factor": replicas,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": "1",
        }
        if self.spec.version == 4:
            voter = 1 if self.combined else CONTROLLER_ID
            settings["controller.quorum.voters"] = f"{voter}@{HOST}:{self.coordinator_port}"
            settings["controller.listener.names"] = "CONTROLLER"
        if self.spec.quick:
            settings |= _QUICK_SETTINGS
        # A lone KRaft broker has nobody to fail over to, and a busy machine would fence it.
        if self.spec.quick and not self.combined:
            settings |= _QUICK_FAILOVER[self.spec.version]
        return settings


def _endpoints(ports: Mapping[str, int]) -> str:
    return ",".join(f"{name.upper()}://{HOST}:{port}" for name, port in ports.items())


def write_properties(path: Path, settings: Mapping[str, object]) -> Path:
    """Writes a Java properties file and returns its path."""
    path.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    return path
