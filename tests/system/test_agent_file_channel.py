"""The file channel in a running kt-agent: its folder, its disk, and what outlasts a kill."""

import shutil

import pytest

from support.agent import check, conf_file, flow, roll_sink, rolled_lines
from support.commands import run

NULL_SINK = {"k1": {"type": "null"}}


def channel(folder, **properties):
    return {"type": "file", "dataDirs": folder, "minimumRequiredSpace": 1} | properties


def counting(total):
    return {"r1": {"type": "seq", "totalEvents": total, "batchSize": 1000}}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(tmp_path, conf):
    return run("kt-agent", "-n", "a1", "-f", conf_file(tmp_path, conf), status=None)


def fill(agent, folder, total, **properties):
    """Leaves a channel that holds the numbers below `total`, as a kill does."""
    channels = {"c1": channel(folder, capacity=total, transactionCapacity=1000, **properties)}
    filler = agent(flow(sources=counting(total + 1), channels=channels, sinks={}))
    filler.wait_for_log(f"is full, with {total} events")
    filler.kill()


def drainer(agent, tmp_path, properties):
    sinks = {"k1": roll_sink(tmp_path / "out", **{"sink.batchSize": 1000})}
    return agent(flow(sources={}, channels={"c1": properties}, sinks=sinks))


def test_low_disk_refuses_puts_but_a_killed_channel_drains_and_shrinks(agent, tmp_path):
    data = tmp_path / "data"
    fill(agent, data, 100_000)
    too_much = shutil.disk_usage(tmp_path).total * 2
    # The channel is found in whichever of the folders it is.
    channels = {"c1": channel(f"{tmp_path}/spare, {data}", minimumRequiredSpace=too_much)}
    sinks = {"k1": roll_sink(tmp_path / "out", **{"sink.batchSize": 1000})}
    running = agent(flow(sources=counting(5), channels=channels, sinks=sinks))
    running.wait_for_log(f"minimumRequiredSpace is {too_much}")
    running.wait_until(lambda: not list(data.glob("events/*.log*")))
    assert "100000 events are waiting" in running.log
    assert rolled_lines(tmp_path / "out") == [str(n) for n in range(100_000)]
    running.kill()


def test_damage_is_reported_and_set_aside_and_the_rest_delivered(agent, tmp_path):
    data = tmp_path / "data"
    fill(agent, data, 3000, maxFileSize=1)
    with sorted(data.glob("events/*.log"))[1].open("r+b") as segment:
        segment.seek(500)
        segment.write(b"rot")
    running = drainer(agent, tmp_path, channel(data))
    running.wait_until(lambda: rolled_lines(tmp_path / "out")[-1:] == ["2999"])
    assert "1000 events, from offset 1000, are damaged" in running.stop().err
    assert rolled_lines(tmp_path / "out") == [str(n) for n in range(3000) if n // 1000 != 1]
    [copy] = data.glob("events/*.damaged")
    assert b"rot" in copy.read_bytes()


@pytest.mark.parametrize(
    ("setting", "name"), [("dataDirs", "log-12"), ("checkpointDir", "checkpoint.meta")]
)
def test_flumes_own_data_is_refused_untouched(tmp_path, setting, name):
    theirs = tmp_path / "flume"
    theirs.mkdir()
    (theirs / name).write_bytes(b"events")
    channels = {"c1": channel(tmp_path / "data", **{setting: theirs})}
    result = refusal(tmp_path, flow(sources=counting(1), channels=channels, sinks=NULL_SINK))
    assert result.status != 0
    assert f"holds Flume's own channel data ({name})" in result.err
    assert "run Flume without its sources" in result.err
    assert contents(theirs) == {theirs / name: b"events"}
    assert not (tmp_path / "data").exists()


def test_a_folder_serves_one_channel(agent, tmp_path):
    data = tmp_path / "data"
    twice = {"c1": channel(data), "c2": channel(f"{data}/.")}
    result = refusal(tmp_path, flow(sources=counting(1), channels=twice, sinks=NULL_SINK))
    assert result.status != 0
    assert "is in use by channel c1" in result.err

    conf = flow(sources=counting(1), channels={"c1": channel(data)}, sinks=NULL_SINK)
    first = agent(conf)
    result = refusal(tmp_path, conf)
    assert result.status != 0
    assert f"is in use by process {first.pid}" in result.err


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        (None, None, True),
        (None, "home/.flume/file-channel/data", True),
        ("new/data", "./new//other/../data/", True),
        ("home/data", "link/data", True),
        ("data", "data2", False),
    ],
)
def test_check_finds_channels_that_share_a_folder(tmp_path, monkeypatch, first, second, shared):
    home = tmp_path / "home"
    home.mkdir()
    (tmp_path / "link").symlink_to(home)
    monkeypatch.setenv("HOME", str(home))
    channels = {
        name: channel(folder) if folder else {"type": "file"}
        for name, folder in (("c1", first), ("c2", second))
    }
    conf = flow(sources=counting(1), channels=channels, sinks=NULL_SINK)
    for flags in ([], ["--lenient"]):
        result = check(tmp_path, conf, *flags, status=2 if shared else 0)
        assert ("is in use by channel c1" in result.err) == shared
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("properties", "fault"),
    [
        ({"encryption.activeKey": "key-0"}, "encryption.activeKey cannot be honoured"),
        ({"capacity": 5000}, "transactionCapacity (10000 by default) exceeds capacity (5000)"),
    ],
)
def test_faults_are_found_without_making_the_folder(tmp_path, properties, fault):
    channels = {"c1": channel(tmp_path / "data", **properties)}
    conf = flow(sources=counting(1), channels=channels, sinks=NULL_SINK)
    result = check(tmp_path, conf, status=None)
    assert result.status != 0
    assert fault in result.err
    assert not (tmp_path / "data").exists()
