"""What interceptors do with events that they cannot process, bad settings, and shared objects."""

import uuid

import pytest

from support import free_port, run
from support.agent import check
from support.commands import ROOT
from support.events import put
from support.intercepting import UUID, extractor, intercepted_flow, replacer, written_events

COSTLY = r"^(a|aa)+$"
ENDLESS = "a" * 60 + "!"
MARK = {"kt.interceptor.failed": "i0"}


@pytest.fixture
def through(agent, tmp_path):
    """Returns what one batch becomes, and the agent's log."""

    def send(chain, events, **options):
        port = free_port()
        folder = tmp_path / str(port)
        running = agent(intercepted_flow(folder, {port: chain}), **options)
        put(port, events)
        log = running.stop().err
        return written_events(folder), log

    return send


@pytest.mark.parametrize(
    "interceptor",
    [
        {"type": "regex_filter", "regex": COSTLY},
        {"type": "regex_filter", "regex": COSTLY + "|^b", "excludeEvents": True},
        extractor(COSTLY, "found"),
        replacer("!|" + COSTLY, "x"),
    ],
    ids=["include", "exclude", "extract", "replace"],
)
def test_an_event_at_the_match_limit_is_marked_and_kept(through, interceptor):
    events, log = through([interceptor], [ENDLESS, ENDLESS])
    assert events == [(ENDLESS, MARK)] * 2
    assert log.count("too costly (match limit exceeded)") == 1
    assert "2 events in all could not be processed" in log
    assert ENDLESS not in log


def test_such_an_event_can_be_dropped_aloud(through):
    mask = replacer(COSTLY, "x", **{"kt.onFailure": "drop"})
    events, log = through([mask], ["aa", ENDLESS, "b"])
    assert events == [("x", {}), ("b", {})]
    assert "it is dropped, as kt.onFailure says" in log


def test_a_header_name_at_the_limit_stays(through):
    remover = {"type": "remove_header", "matching": COSTLY}
    events, _ = through([remover], [("one", {"a": "1", ENDLESS: "2", "aa": "3"})])
    assert events == [("one", {ENDLESS: "2"} | MARK)]


def test_a_bad_time_costs_only_its_own_header(through):
    chain = [extractor(r"(.+)/(\w+)(!)?", "ms", "who", "loud", time="yyyy-MM-dd HH:mm")]
    bad = ["2023-02-29 00:00", "2024-03-10 02:30", "2024-01-01 24:00", "2024-01-01 00:00x", "soon"]
    texts = [f"{text}/me" for text in [*bad, "1970-01-01 00:00"]]
    events, log = through(chain, texts, env={"TZ": "America/New_York"})
    expected = [{"who": "me"} | MARK] * len(bad) + [{"who": "me", "ms": "18000000"}]
    assert events == list(zip(texts, expected, strict=True))
    assert "the text for the header ms is no time of its pattern" in log


def test_bytes_that_are_not_utf8_survive(through):
    chain = [extractor("<(.*)>", "inner"), replacer(r"\d(.)", "#$1")]
    events, _ = through(chain, [b"\xff<\xfe1\xc3>\xc3\xa92\xff"])
    assert events == [("\udcff<\udcfe#\udcc3>é#\udcff", {"inner": "\udcfe1\udcc3"})]


def test_a_named_group_is_no_missing_property(through):
    events, log = through([replacer(r"(?<digit>\d)", "<${digit}>")], ["a1"])
    assert events == [("a<1>", {})]
    assert "has no value" not in log


def test_a_body_outside_its_charset_is_still_masked(through):
    events, _ = through([replacer(r"\d", "#", charset="US-ASCII")], [b"\xff12", b"\xffab"])
    assert events == [("?##", MARK), ("\udcffab", {})]


def test_a_replacement_cannot_grow_without_end(through):
    events, log = through([replacer(".", "$0" * 100)], ["x" * 1000])
    assert events == [("x" * 1000, MARK)]
    assert "the result would be longer than" in log


def test_uuids_differ(through):
    events, _ = through([{"type": UUID, "prefix": "u-"}], [("", {"id": "mine"})] + [""] * 2500)
    kept, *made = (headers["id"] for _, headers in events)
    assert kept == "mine"
    assert len(set(made)) == 2500
    assert all(each == f"u-{uuid.UUID(each[2:], version=4)}" for each in made)


def test_check_names_each_bad_setting(tmp_path):
    faults = [
        ({"type": "regex_filter", "regex": "[a"}, "regex", "not a regular expression"),
        ({"type": "regex_filter", "regex": "a(?U)b"}, "regex", "only at the start"),
        ({"type": "remove_header", "matching": "*"}, "matching", "write .* for any text"),
        (replacer("(a)", "$2"), "replaceString", "no group 2"),
        (replacer("a", "${b}"), "replaceString", "no group named 'b'"),
        (replacer("a", "5$"), "replaceString", "must start $1"),
        (replacer("a", charset="none"), "charset", "not a character set"),
        (extractor("(a)", "h", time="yyyyTHH"), "serializers.s0.pattern", "the letter T"),
        (extractor("(a)", "h") | {"serializers": "s1"}, "serializers.s1.name", "must be set"),
        (extractor("(a)", "h") | {"serializers.s0.type": "a.B"}, "serializers.s0.type", "Millis"),
        ({"type": "./none.so"}, "type", "cannot read ./none.so"),
    ]
    conf = intercepted_flow(tmp_path / "out", {free_port(): [each for each, _, _ in faults]})
    result = check(tmp_path, conf, status=2)
    lines = (result.out + result.err).splitlines()
    for n, (_, name, reason) in enumerate(faults):
        assert any(f"i{n}: {name}: " in line and reason in line for line in lines), reason


def compiled(source, folder):
    plugin = folder / "interceptor.so"
    run("cc", "-shared", "-fPIC", f"-I{ROOT / 'include'}", "-o", plugin, source)
    return plugin


def test_the_example_splits_events(through, agent, tmp_path):
    split = {"type": compiled(ROOT / "examples/split_events.c", tmp_path)}
    crowded = {f"h{n}": "" for n in range(65)}
    given = [("a;;b", {"k": "v", "part": "0"}), ";", ("c;d", crowded), "e"]
    events, log = through([split | {"separator": ";"}], given)
    assert events == [
        ("a", {"k": "v", "part": "1"}),
        ("b", {"k": "v", "part": "2"}),
        ("c;d", crowded | MARK),
        ("e", {"part": "1"}),
    ]
    assert "it has more than 64 headers" in log

    refused = agent(intercepted_flow(tmp_path / "out", {free_port(): [split]}), wait=False)
    assert "separator must be one character" in refused.process.finish(status=1).err


def plugin_of(members, folder):
    source = folder / "interceptor.c"
    source.write_text(f"""
        #include <kt/kt.h>
        kt_status careless(void *state, const kt_agent_event *event, kt_agent_output *output,
                           kt_error *err) {{
            kt_agent_event next = *event;
            output->emit(output, event);
            switch (*(const char *)event->body.data) {{
            case 's': next.size = 0; break;
            case 'n': next.body.data = NULL; break;
            case 'h': next.headers = NULL; next.header_count = 1; break;
            case 'f': return KT_ENOMEM;
            default: next.body = kt_text("new");
            }}
            output->emit(output, &next);
            return KT_OK;
        }}
        const kt_agent_interceptor *kt_agent_interceptor_plugin_v1(void) {{
            static const struct {{ kt_agent_interceptor now; size_t later; }} calls = {{{members}}};
            return &calls.now;
        }}
    """)
    return {"type": compiled(source, folder)}


def test_a_careless_shared_object_loses_nothing(through, tmp_path):
    newer = plugin_of(".now = {.size = sizeof calls, .intercept = careless}", tmp_path)
    events, _ = through([newer], [*"snhf", ("ok", {"k": "v"})])
    assert events == [(body, MARK) for body in "snhf"] + [("ok", {"k": "v"}), ("new", {"k": "v"})]


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        (".now.size = sizeof calls", "has no intercept function"),
        (".now.intercept = careless", "kt_agent_interceptor"),
        (
            ".now = {.size = sizeof calls, .intercept = careless}, .later = 1",
            "kt_agent_interceptor",
        ),
    ],
)
def test_an_unfit_shared_object_is_refused(agent, tmp_path, members, reason):
    conf = intercepted_flow(tmp_path / "out", {free_port(): [plugin_of(members, tmp_path)]})
    assert reason in agent(conf, wait=False).process.finish(status=1).err
