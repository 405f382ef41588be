"""Sink groups between real agents: who gets the events, and that none is lost or doubled."""

import signal
from itertools import count

import pytest

from ktdev.signals import send_signal
from support import ROOT, free_port, run
from support.agent import flow, netcat, roll_sink, rolled_lines

LOCAL = "127.0.0.1"


class Collector:
    """An agent that writes what it receives over Avro to a folder."""

    def __init__(self, agent, folder):
        self.folder = folder
        self.port = free_port()
        # Small batches leave some of each burst to the groups that wake later.
        self.sink = {"type": "avro", "hostname": LOCAL, "port": self.port, "batch-size": 10}
        source = {"type": "avro", "bind": LOCAL, "port": self.port}
        self.agent = agent(flow(sources={"in": source}, sinks={"out": roll_sink(folder)}))

    @property
    def lines(self):
        return rolled_lines(self.folder)


class Router:
    """An agent that passes numbered lines through sink groups to a collector for each sink."""

    def __init__(self, agent, folder, names, groups):
        self.to = {name: Collector(agent, folder / name) for name in names.split()}
        self.port = free_port()
        self.sent = []
        self.numbers = count()
        source = {"type": "netcat", "bind": LOCAL, "port": self.port}
        sinks = {name: collector.sink for name, collector in self.to.items()}
        self.agent = agent(flow(sources={"in": source}, sinks=sinks, groups=groups))

    def counts(self):
        return {name: len(collector.lines) for name, collector in self.to.items()}

    def offer(self, amount):
        lines = [f"line {next(self.numbers)}" for _ in range(amount)]
        assert netcat(self.port, lines) == ["OK"] * amount
        self.sent += lines

    def send(self, amount):
        """Returns the names of the collectors that got some of the lines."""
        before = self.counts()
        self.offer(amount)
        self.agent.wait_until(lambda: sum(self.counts().values()) >= len(self.sent))
        return {name for name, total in self.counts().items() if total > before[name]}

    def send_until_reached(self, *names):
        reached = set()
        self.agent.wait_until(lambda: reached.update(self.send(50)) or reached >= set(names))
        return reached

    def assert_exact(self):
        received = [line for collector in self.to.values() for line in collector.lines]
        assert sorted(received) == sorted(self.sent)


@pytest.fixture
def router(agent, tmp_path):
    return lambda names, **groups: Router(agent, tmp_path, names, groups)


def failover(*members, penalty=200):
    """The members in descending priority."""
    priorities = {f"processor.priority.{name}": -rank for rank, name in enumerate(members)}
    group = {"sinks": " ".join(members), "processor.type": "failover"}
    return group | priorities | {"processor.maxpenalty": penalty}


def balance(*members, selector="round_robin", backoff=True):
    return {
        "sinks": " ".join(members),
        "processor.type": "load_balance",
        "processor.selector": selector,
        "processor.backoff": backoff,
        "processor.selector.maxTimeOut": 200,
    }


def test_failover_leaves_and_returns_to_the_preferred_sink(router):
    r = router("main spare", g=failover("main", "spare"))
    assert r.send(300) == {"main"}
    r.to["main"].agent.stop()
    assert r.send(300) == {"spare"}
    r.to["main"].agent.start()
    r.send_until_reached("main")
    assert r.send(300) == {"main"}
    log = r.agent.stop().err
    assert "sink group g: spare takes over from main" in log
    assert "sink group g: main takes over from spare" in log
    r.assert_exact()


@pytest.mark.parametrize(("selector", "backoff"), [("round_robin", True), ("RANDOM", False)])
def test_balancing_goes_round_a_stopped_collector(router, selector, backoff):
    r = router("east west", g=balance("east", "west", selector=selector, backoff=backoff))
    r.send_until_reached("east", "west")
    r.to["east"].agent.stop()
    assert r.send(300) == {"west"}
    r.to["east"].agent.start()
    r.send_until_reached("east", "west")
    r.agent.stop()
    r.assert_exact()


def test_a_balanced_pair_fails_over_as_one(router):
    r = router("east west far", pair=balance("east", "west"), top=failover("pair", "far"))
    assert r.send_until_reached("east", "west") == {"east", "west"}
    r.to["east"].agent.stop()
    assert r.send(200) == {"west"}
    r.to["west"].agent.stop()
    assert r.send(200) == {"far"}
    r.to["east"].agent.start()
    r.send_until_reached("east")
    r.agent.stop()
    r.assert_exact()


def test_groups_that_share_sinks_compete_with_what_they_keep(router):
    r = router("a b c d e", g1=balance("a", "b"), g2=failover("a", "c"), g3=failover("b", "d", "e"))
    assert r.send_until_reached(*"abcd") == set("abcd")
    r.to["d"].agent.stop()
    r.send_until_reached("e")
    r.agent.stop()
    r.assert_exact()


def test_the_sinks_of_an_emptied_group_stay_with_the_others(router):
    r = router("a b c d", g3=balance("a", "b"), g2=failover("a", "c"), g1=failover("b", "d"))
    assert r.send_until_reached("a", "b") | r.send(1000) == {"a", "b"}
    assert "No available sinks for sinkgroup: g3" in r.agent.stop().err
    r.assert_exact()


def test_a_collector_that_hangs_is_failed_over(agent, tmp_path):
    main, spare = (Collector(agent, tmp_path / name) for name in ("main", "spare"))
    send_signal(main.agent.pid, signal.SIGSTOP)
    impatient = main.sink | {"connect-timeout": 1000, "request-timeout": 1000}
    conf = flow(
        sources={"in": {"type": "seq", "totalEvents": 100}},
        sinks={"main": impatient, "spare": spare.sink},
        groups={"g": failover("main", "spare", penalty=30000)},
    )
    agent(conf).wait_until(lambda: len(spare.lines) >= 100)
    assert spare.lines == [str(n) for n in range(100)]


def test_a_stop_does_not_wait_out_penalties(router):
    r = router("main spare", g=failover("main", "spare", penalty=3_600_000))
    for collector in r.to.values():
        collector.agent.stop()
    r.offer(100)
    r.agent.wait_for_log("All sinks failed to process, nothing left to failover to")
    r.to["spare"].agent.start()
    r.agent.stop()
    r.to["spare"].agent.stop()
    r.assert_exact()


def test_a_followed_log_passes_three_tiers(agent, tmp_path):
    east, west = (Collector(agent, tmp_path / name) for name in ("east", "west"))
    port = free_port()
    middle = flow(
        sources={"in": {"type": "avro", "bind": LOCAL, "port": port}},
        sinks={"east": east.sink, "west": west.sink},
        groups={"g": balance("east", "west")},
    )
    agent(middle)
    lines = [f"GET /{n}" for n in range(5000)]
    (tmp_path / "web.log").write_text("".join(f"{line}\n" for line in lines))
    edge = flow(
        sources={"web": {"type": "exec", "command": "tail -n +1 -F web.log"}},
        channels={"small": {"type": "memory"}},
        sinks={"on": {"type": "avro", "hostname": LOCAL, "port": port}},
    )
    agent(edge).wait_until(lambda: len(east.lines) + len(west.lines) >= len(lines))
    assert sorted(east.lines + west.lines) == sorted(lines)
    assert east.lines
    assert west.lines


def compile_plugin(source, folder):
    plugin = folder / "selector.so"
    run("cc", "-shared", "-fPIC", f"-I{ROOT / 'include'}", "-o", plugin, source)
    return plugin


def selected_flow(folder, plugin, **properties):
    """400 events, one a batch, to the folders `big` and `small`."""
    group = balance("big", "small", selector=plugin)
    group |= {f"processor.selector.weight.{name}": value for name, value in properties.items()}
    return flow(
        sources={"in": {"type": "seq", "totalEvents": 400}},
        sinks={
            name: roll_sink(folder / name, **{"sink.batchSize": 1, "kt.sync": "never"})
            for name in ("big", "small")
        },
        groups={"g": group},
    )


def shares(running, folder):
    def counts():
        return [len(rolled_lines(folder / name)) for name in ("big", "small")]

    running.wait_until(lambda: sum(counts()) == 400)
    return counts()


def test_the_example_selector_weighs_its_members(agent, tmp_path):
    plugin = compile_plugin(ROOT / "examples/weighted_selector.c", tmp_path)
    running = agent(selected_flow(tmp_path, plugin, big=3))
    assert shares(running, tmp_path) == [300, 100]
    running.stop()

    refused = agent(selected_flow(tmp_path, plugin, big="lots"), wait=False)
    error = refused.process.finish(status=1).err
    assert "sink group g: processor.selector: weight.big must be from 1 to 1000" in error


def plugin_of(members, folder):
    source = folder / "selector.c"
    source.write_text(f"""
        #include <kt/kt.h>
        size_t beyond(void *state, const bool *eligible, size_t count) {{ return count; }}
        const kt_sink_selector *kt_sink_selector_plugin_v1(void) {{
            static const kt_sink_selector selector = {{ {members} }};
            return &selector;
        }}
    """)
    return compile_plugin(source, folder)


def test_a_wrong_choice_loses_nothing(agent, tmp_path):
    plugin = plugin_of(".size = sizeof selector, .choose = beyond", tmp_path)
    running = agent(selected_flow(tmp_path, plugin))
    shares(running, tmp_path)
    assert running.stop().err.count("chose member 2, which is not eligible") == 1


@pytest.mark.parametrize(
    ("members", "reason"),
    [(".size = sizeof selector", "has no choose function"), (".choose = beyond", "size")],
)
def test_an_incomplete_selector_is_refused(agent, tmp_path, members, reason):
    refused = agent(selected_flow(tmp_path, plugin_of(members, tmp_path)), wait=False)
    error = refused.process.finish(status=1).err
    assert "sink group g: processor.selector: " in error
    assert reason in error
