"""The command line of scripts/kafka-cluster."""

import argparse
import os
import sys
from pathlib import Path

from ktdev import security
from ktdev.cache import cache_dir
from ktdev.cluster import Cluster
from ktdev.errors import DevError
from ktdev.jars import KAFKA
from ktdev.java import TOOLS, tool_command
from ktdev.layout import Spec, write_properties

_EXAMPLES = """examples:
  export KT_BOOTSTRAP_SERVER=$(scripts/kafka-cluster start)
  scripts/kafka-cluster tool topics --bootstrap-server $KT_BOOTSTRAP_SERVER --list
  scripts/kafka-cluster stop

  scripts/kafka-cluster start --dir /tmp/old --kafka 3 --brokers 3 --chroot /kafka
  scripts/kafka-cluster kill --dir /tmp/old 2
"""


def _folder(args: argparse.Namespace) -> Path:
    return Path(args.dir or cache_dir("clusters") / "default")


def _describe(cluster: Cluster) -> str:
    rows = [("kafka", KAFKA[cluster.spec.version].name), ("folder", str(cluster.folder))]
    rows += [(listener, cluster.address(listener)) for listener in cluster.layout.ports[0]]
    if cluster.spec.version == 3:
        rows.append(("zookeeper.connect", cluster.zookeeper))
    if cluster.spec.secure:
        rows.append(("client properties", f"{cluster.credentials}/LISTENER.properties"))
    rows += [(d.folder.name, f"pid {d.pid}" if d.pid else "down") for d in cluster.daemons]
    return "\n".join(f"{name:18} {value}" for name, value in rows)


def _start(args: argparse.Namespace) -> None:
    if args.chroot and args.kafka != 3:
        raise DevError("--chroot is a ZooKeeper path, so it needs --kafka 3")
    spec = Spec(
        version=args.kafka,
        brokers=args.brokers,
        secure=args.secure,
        proxied=args.proxied,
        chroot=args.chroot,
        quick=not args.stock,
        port=args.port,
        settings=dict(args.set),
    )
    cluster = Cluster.start(_folder(args), spec)
    for listener in security.LISTENERS if spec.secure else ():
        path = cluster.credentials / f"{listener}.properties"
        write_properties(path, cluster.client_settings(listener))
    print(_describe(cluster), file=sys.stderr)
    print(cluster.bootstrap)


def _stop(args: argparse.Namespace) -> None:
    Cluster(_folder(args)).stop()


def _status(args: argparse.Namespace) -> None:
    cluster = Cluster(_folder(args))
    print(_describe(cluster))
    if not all(daemon.pid for daemon in cluster.daemons):
        sys.exit(1)


def _kill(args: argparse.Namespace) -> None:
    cluster = Cluster(_folder(args))
    if args.broker not in cluster.brokers:
        raise DevError(f"no broker {args.broker}; the cluster has {list(cluster.brokers)}")
    cluster.kill_broker(args.broker)


def _restart(args: argparse.Namespace) -> None:
    _kill(args)
    Cluster(_folder(args)).start_brokers(args.broker)


def _classpath(args: argparse.Namespace) -> None:
    print(KAFKA[args.kafka].classpath())


def _tool(args: argparse.Namespace) -> None:
    command = tool_command(args.name, args.kafka, quick=not args.stock)
    os.execv(command[0], [*command, *args.arguments])


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got '{text}'")
    return name, value


def _parser() -> argparse.ArgumentParser:
    where = argparse.ArgumentParser(add_help=False)
    where.add_argument("--dir", help="the cluster's folder (default: one in the user's cache)")
    version = argparse.ArgumentParser(add_help=False)
    version.add_argument(
        "--kafka", type=int, choices=KAFKA, default=4, help="3: ZooKeeper; 4: KRaft (default)"
    )
    stock = argparse.ArgumentParser(add_help=False)
    stock.add_argument(
        "--stock", action="store_true", help="Kafka's own JVM flags and settings, for benchmarks"
    )
    broker = argparse.ArgumentParser(add_help=False)
    broker.add_argument("broker", type=int, help="the broker's id, from 1")

    parser = argparse.ArgumentParser(
        prog="kafka-cluster",
        description="Runs Apache Kafka on loopback, fetching it with Maven on first use.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, action, parents, summary in (
        ("start", _start, [where, version, stock], "start a cluster and print its address"),
        ("stop", _stop, [where], "stop the cluster and delete its data"),
        ("status", _status, [where], "show addresses and processes; exit 1 if one is down"),
        ("kill", _kill, [where, broker], "end one broker with SIGKILL"),
        ("restart", _restart, [where, broker], "start one broker again, killing it if it runs"),
        ("classpath", _classpath, [version], "print the classpath of Kafka's jars"),
        ("tool", _tool, [version, stock], "run what Kafka ships as kafka-NAME.sh"),
    ):
        command = commands.add_parser(name, parents=parents, help=summary, description=summary)
        command.set_defaults(action=action)

    start = commands.choices["start"]
    start.add_argument("--brokers", type=int, choices=(1, 3), default=1)
    start.add_argument("--port", type=int, help="the first broker's port (default: a free one)")
    start.add_argument("--secure", action="store_true", help="add TLS and SASL listeners")
    start.add_argument("--proxied", action="store_true", help="add a listener for a proxy")
    start.add_argument("--chroot", default="", metavar="/PATH", help="a path in ZooKeeper")
    start.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override a broker setting",
    )
    tool = commands.choices["tool"]
    tool.add_argument("name", help=f"a main class, or one of: {', '.join(TOOLS)}")
    tool.add_argument("arguments", nargs=argparse.REMAINDER)
    return parser


def main() -> None:
    """Runs the command that the process's arguments name."""
    args = _parser().parse_args()
    try:
        args.action(args)
    except (DevError, OSError) as error:
        sys.exit(f"kafka-cluster: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
