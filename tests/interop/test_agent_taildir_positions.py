"""kt-agent and Flume take over from each other through one position file."""

import json

from support.agent import flow, roll_sink, rolled_lines


def test_each_goes_on_where_the_other_stopped(agent, flume, tmp_path):
    log, positions = tmp_path / "app.log", tmp_path / "positions.json"
    source = {
        "type": "TAILDIR",
        "filegroups": "g",
        "filegroups.g": log,
        "positionFile": positions,
        "writePosInterval": 100,
    }
    channels = {"c1": {"type": "memory", "keep-alive": 0}}

    def take_turn(start, name):
        with log.open("a") as lines:
            print(name, file=lines)
        out = tmp_path / name
        running = start(
            flow(sources={"r1": source}, channels=channels, sinks={"k1": roll_sink(out)})
        )
        running.wait_until(lambda: name in rolled_lines(out))
        running.wait_until(lambda: f'"pos":{log.stat().st_size},' in positions.read_text())
        running.stop()
        assert rolled_lines(out) == [name]
        assert [entry["file"] for entry in json.loads(positions.read_text())] == [str(log)]

    take_turn(agent, "first")
    take_turn(flume, "second")
    take_turn(agent, "third")
