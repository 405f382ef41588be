"""Runs what the docs and `--help` show, and follows the docs' links.

support/manual.py has the comments with which a page excuses a block or names a file.
"""

import json
import re
import shutil

import pytest

from support import ROOT, free_port, manual, run
from support.agent import check, flow
from support.broker import KtBroker
from support.certificates import PASSWORD, create_certificates
from support.desk import COMMANDS, Desk, UnsafeError
from support.fragments import agent_names, completed

pytestmark = pytest.mark.xdist_group("docs")

BLOCKS = [block for page in manual.PAGES for block in manual.blocks(page) if not block.excuse]
SHELL = [block for block in BLOCKS if block.language in ("sh", "console")]
AGENTS = [block for block in BLOCKS if block.language == "properties" and agent_names(block.text)]
JSON = [block for block in BLOCKS if block.language == "json"]
FILES = [block for block in BLOCKS if block.file]

LINES = "".join(f"line {number}\n" for number in range(50))
DUMP = '{"partition":0,"key":"user-7","value":"login"}\n'
INPUTS = {
    **dict.fromkeys(["access.log", "app.log", "keys.txt", "var/spool/app/1.log"], LINES),
    **dict.fromkeys(["first.jsonl", ".flume/dead-letters/a1-k1.jsonl"], DUMP),
    "client.properties": "client.id=docs\n",
    "headers.properties": "app=billing\n",
    "server.properties": "num.partitions=3\n",
}


@pytest.fixture(scope="module")
def cluster_data(tmp_path_factory):
    """A broker's data folder with the topics and the group that the docs take for granted."""
    with KtBroker(tmp_path_factory.mktemp("docs")) as broker:
        for topic in ("first", "orders", "orders-eu", "copy", "test-1"):
            broker.create_topic(topic, partitions=2)
        env = {"KT_BOOTSTRAP_SERVER": broker.bootstrap}
        run("kt-produce", "--topic", "first", "--partition", 0, input=LINES, env=env)
        orders = "".join(DUMP.replace("0", partition) * 10 for partition in "01")
        run("kt-produce", "--topic", "orders", "--json", "--keep-partitions", input=orders, env=env)
        commits = broker.data.with_name("commits.csv")
        commits.write_text("orders,0,3\norders,1,6\n")
        reset = ["--reset-offsets", "--group", "billing", "--from-file", commits, "--execute"]
        run("kt-groups", *reset, env=env)
    return broker.data


@pytest.fixture
def follow(cluster_data, own_broker, agent, tmp_path):
    """Runs commands at a desk of their own, with whatever they expect to find there."""

    def start_broker(text):
        data = shutil.copytree(cluster_data, tmp_path / "data")
        broker = own_broker({"log.dirs": data, "kt.sync": "never"})
        if "--create --topic first" in text:
            run("kt-topics", "--bootstrap-server", broker.bootstrap, "--delete", "--topic", "first")
        return broker.bootstrap.rpartition(":")[2]

    def start_collector(desk):
        ports = (desk.ports["4545"], desk.ports["41414"])
        sources = {f"r{n}": {"type": "avro", "bind": "127.0.0.1", "port": n} for n in ports}
        agent(flow(sources=sources, sinks={"k1": {"type": "null"}}))

    def follow(commands, page=None):
        text = "\n".join(commands)
        desk = Desk(tmp_path / "desk", free_port() if "kt-broker" in text else start_broker(text))
        for name, content in INPUTS.items():
            desk.write(name, content)
        # Where several pages have a file of one name, a page gets its own, or else kt-agent.md's.
        for block in sorted(FILES, key=lambda it: (it.page == page, it.page == "kt-agent.md")):
            desk.write(block.file, desk.localised(block.text))
        shutil.copy(desk.folder / "agent.conf", desk.folder / "new.conf")
        shutil.copytree(ROOT / "examples", desk.folder / "examples")
        if "avro-client" in text:
            start_collector(desk)
        return desk, desk.run(commands)

    return follow


@pytest.mark.parametrize("block", SHELL, ids=str)
def test_commands_succeed_and_print_what_is_shown(block, follow):
    assert block.commands
    desk, printed = follow(block.commands, block.page)
    rest = (line.rstrip() for line in printed)
    for line in block.output:
        assert desk.localised(line) in rest, "\n".join(printed)


@pytest.mark.parametrize("command", COMMANDS)
def test_examples_of_help_succeed(command, follow):
    examples = run(command, "--help").out.partition("\nExamples:\n")[2]
    commands = manual.Block(command, 0, "sh", examples).commands
    assert commands
    follow(commands)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return create_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.mark.parametrize("block", AGENTS, ids=str)
def test_agent_configurations_draw_no_warning(block, certificates, tmp_path):
    desk = Desk(tmp_path / "desk", free_port())
    for name in ("var/spool/app/1.log", "var/log/app/app.log", "var/log/collected/1"):
        desk.write(name, "")
    for plugin in (ROOT / "examples").glob("*.c"):
        desk.write(f"{plugin.stem}.so", "")  # --check does not load it.
    desk.write("etc/kt/ca.pem", (certificates / "ca.crt").read_text())
    shutil.copy(certificates / "server.p12", desk.folder / "etc/kt/collector.p12")
    env = {"HOME": str(desk.folder), "KEYSTORE_PASSWORD": PASSWORD}

    for name in agent_names(block.text):
        conf = desk.localised(completed(block.text, name))
        findings = json.loads(check(desk.folder, conf, "--json", name=name, env=env).out)[
            "findings"
        ]
        assert [finding["text"] for finding in findings if finding["level"] != "note"] == [], conf


def test_json_samples_parse():
    assert all(json.loads(block.text) for block in JSON)


def test_every_block_is_run_or_says_why_not():
    def is_used(file):
        return any(file.file in block.text for block in SHELL if block.page == file.page)

    def is_picture_or_output(block):
        command = rf"(?m)^(\$ |scripts/|({'|'.join(COMMANDS)}) -)"
        return block.language in ("", "text") and not re.search(command, block.text)

    checked = {*SHELL, *AGENTS, *JSON, *filter(is_used, FILES)}
    left = [str(it) for it in BLOCKS if it not in checked and not is_picture_or_output(it)]
    assert left == [], "put <!-- not run: REASON --> above each"


def test_links_lead_somewhere():
    pages = [*manual.PAGES, ROOT / "bench/README.md"]
    assert [(page.name, link) for page in pages for link in manual.broken_links(page)] == []


def test_the_source_files_that_pages_name_exist():
    assert [(page.name, path) for page in manual.PAGES for path in manual.missing_paths(page)] == []


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {to for _, to, _ in manual.links(page) if to in manual.PAGES} - set(reached)
    assert sorted(reached) == manual.PAGES


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## A `b`, c\n[1](#a-b-c) [2](#a) [3](gone.md) [4](page.md#a-b-c) `[5](x)`\n")
    assert manual.broken_links(page) == ["#a", "gone.md"]


@pytest.mark.parametrize("command", ["kt-topics --lits | cat", "kt-topics --lits && echo listed"])
def test_a_failing_command_is_found(command, follow):
    with pytest.raises(pytest.fail.Exception, match="failed: kt-topics --lits"):
        follow([command, "echo done"])


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("kt-topics --bootstrap-server elsewhere.invalid --list", "another host"),
        ("curl http://elsewhere.invalid/", "another host"),
        ("kt-topics --bootstrap-server localhost:19092 --list", "fixed port"),
        ("kt-topics --bootstrap-server localhost --list", "fixed port"),
        ("curl -s elsewhere.invalid", "another host"),
        ("echo a | sudo tee b", "sudo is not a program"),
    ],
)
def test_a_command_that_would_leave_the_desk_gets_no_script(command, reason, tmp_path):
    with pytest.raises(UnsafeError, match=reason):
        Desk(tmp_path / "desk", free_port()).script([command])
