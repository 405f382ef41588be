"""The TAILDIR source: lines, headers, turns and patterns."""

import json
import os
import re
import resource

import pytest

from support.agent import check
from support.tailing import numbered


def test_lines_arrive_unchanged_and_in_order(tail):
    lines = ["", "a\rb", "nul\0 and \udcff", "x" * 700_000, *numbered("a", 20_000)]
    tail.append("dos\r\n")
    tail.append(lines)
    tail.append(["ignored"], "app.log.other")
    tail.start()
    tail.append(["later"])
    tail.finish(["dos", *lines, "later"])
    assert tail.lines == ["dos", *lines, "later"]
    log = tail.logs / "app.log"
    assert json.loads(tail.positions.read_text()) == [
        {"inode": log.stat().st_ino, "pos": log.stat().st_size, "file": str(log)}
    ]


def test_an_overlong_line_is_split(tail):
    tail.append("12345\r\n123456789ab\nend\n")
    tail.start(**{"kt.maxLineLength": 5})
    tail.finish(["12345", "12345", "6789a", "b", "end"])
    assert "longer than kt.maxLineLength" in tail.agent.log


def test_headers(tail):
    tail.append(["one", "two"])
    tail.append(["three"], "b.log")
    groups = {"filegroups": "g h", "filegroups.h": f"{tail.logs}/.*", "headers.g.team.name": "red"}
    tail.start(sink={"type": "logger"}, fileHeader=True, byteOffsetHeader=True, **groups)
    tail.agent.wait_until(lambda: len(tail.agent.logged) == 3)
    assert sorted(re.search("headers:{(.*)}.body", line)[1] for line in tail.agent.logged) == [
        f"file={tail.logs}/b.log, byteoffset=0",
        f"team.name=red, file={tail.logs}/app.log, byteoffset=0",
        f"team.name=red, file={tail.logs}/app.log, byteoffset=4",
    ]


def test_files_take_turns_oldest_first(tail):
    for age, name in enumerate("ab"):
        tail.append(numbered(name, 4), name)
        os.utime(tail.logs / name, (1000 - age, 1000 - age))
    tail.start(".", batchSize=1, maxBatchCount=2)
    tail.finish(numbered("a", 4) + numbered("b", 4))
    assert "".join(line[0] for line in tail.lines) == "bbaabbaa"


def test_a_narrower_pattern_lets_files_go(tail):
    tail.append(["one"], "b.log")
    tail.start(".*")
    tail.finish(["one"])
    tail.append(["unwanted"], "b.log")
    tail.append(["two"])
    tail.start()
    tail.finish(["one", "two"])


def test_ten_thousand_files_within_the_descriptor_limit(tail):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    names = [f"{number}.log" for number in range(10_000)]
    for name in names:
        tail.append([name], name)
    tail.start(".*", options={"preexec_fn": limit})
    tail.wait(names)
    more = [f"more of {name}" for name in names[::100]]
    for name, line in zip(names[::100], more, strict=True):
        tail.append([line], name)
    tail.finish(names + more)
    assert len(tail.saved()) == 10_000


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"pattern": "*.log"}, "not a regular expression"),
        ({"pattern": "absent/.*"}, "must exist"),
        ({"filegroups": "g h"}, "set filegroups.h"),
        ({"batchSize": 5000}, "transactionCapacity"),
    ],
)
def test_faults(tail, properties, message):
    assert message in check(tail.folder, tail.conf(**properties), status=2).err
    assert not tail.positions.parent.exists()


def test_a_name_at_the_match_limit_is_left_aloud(tail):
    tail.append(["unsure"], "a" * 60 + "!b")
    tail.append(["sure"], "aa")
    tail.start("(a|aa)+b?")
    tail.wait(["sure"])
    assert tail.agent.stop().err.count("its name cannot be matched") == 1
    assert tail.lines == ["sure"]
