"""kt-groups --reset-offsets and --delete-offsets."""

from datetime import datetime, timezone
from functools import partial

import pytest

from support import run
from support.groups import Group, Member
from support.offsets import at, fill


def groups_on(broker, *flags):
    return partial(run, "kt-groups", "--bootstrap-server", broker.bootstrap, *flags)


def planned(result):
    """Returns {partition: offset} from the table."""
    assert result.lines[1].split() == ["GROUP", "TOPIC", "PARTITION", "NEW-OFFSET"]
    return {int(line.split()[2]): int(line.split()[3]) for line in result.lines[2:]}


@pytest.fixture
def watched(kt_broker, group, topic):
    """A new group on kt-broker, with a filled topic."""
    with Group(kt_broker.bootstrap, group, fill(kt_broker, topic)) as observer:
        yield observer


@pytest.fixture
def reset(kt_broker, group):
    return groups_on(kt_broker, "--reset-offsets", "--group", group)


def test_a_reset_is_dry_until_executed_and_can_be_deleted(broker, group, topic):
    groups = groups_on(broker, "--group", group)
    flags = ["--reset-offsets", "--topic", fill(broker, topic), "--to-latest"]
    dry = groups(*flags)
    assert planned(dry) == {0: 10, 1: 4, 2: 0}
    assert "add --execute" in dry.err
    with Group(broker.bootstrap, group, topic) as watched:
        assert watched.offsets() == {}
        assert groups(*flags, "--execute").out == dry.out
        assert watched.offsets() == {0: 10, 1: 4, 2: 0}
        assert groups("--delete-offsets", "--topic", f"{topic}:0,2").out.count("Successful") == 2
        assert watched.offsets() == {1: 4}


def test_every_target(reset, watched, topic):
    watched.commit(5)
    fifth_minute = datetime.fromtimestamp(at(5) / 1000, timezone.utc).strftime("%FT%T.000")
    for target, expected in [
        (["--to-earliest"], [2, 0, 0]),
        (["--to-current"], [5, 4, 0]),
        (["--to-offset", 1], [2, 1, 0]),
        (["--to-offset", 7], [7, 4, 0]),
        (["--to-datetime", fifth_minute], [5, 4, 0]),
        (["--by-duration", "P1D"], [2, 0, 0]),
        (["--by-duration", "1m"], [10, 4, 0]),
    ]:
        result = reset("--topic", topic, "--topic", f"{topic}:1", *target, env={"TZ": "JST-9"})
        assert list(planned(result).items()) == list(enumerate(expected)), target
        assert len(result.lines) == 5
    assert planned(reset("--all-topics", "--shift-by", -2)) == {0: 3}
    clamped = reset("--all-topics", "--shift-by", 2**63 - 1)
    assert planned(clamped) == {0: 10}
    assert "past the end of the log; using 10" in clamped.err
    assert watched.offsets() == {0: 5}


def test_what_cannot_be_reset_costs_only_its_own_rows(reset, watched, topic):
    watched.commit(5)
    scope = ["--topic", f"{topic}:0,1,3", "--topic", f"{topic}x"]
    result = reset(*scope, "--shift-by", 1, "--execute", status=1)
    assert planned(result) == watched.offsets() == {0: 6}
    assert f"{topic}-1: not reset: there is no committed offset" in result.err
    assert "has no partition 3" in result.err
    assert f"did you mean '{topic}'?" in result.err


def test_an_active_group_is_left_alone(kt_broker, reset, watched, group, topic):
    watched.commit(5)
    member = Member(watched, "reader")
    assert member.join()["error_code"] == member.sync()["error_code"] == 0
    refused = reset("--topic", topic, "--to-earliest", "--execute", status=1)
    assert "its state is Stable" in refused.err
    assert planned(refused) == {}
    kept = groups_on(kt_broker)("--delete-offsets", "--group", group, "--topic", topic, status=1)
    assert "Error: the group is subscribed to the topic" in kept.out
    assert watched.offsets() == {0: 5}


def test_an_export_restores_several_groups(kt_broker, reset, watched, group, topic, tmp_path):
    odd = f'{group}, "b"'
    both = partial(reset, "--group", odd, "--execute")
    saved = both("--topic", f"{topic}:0", "--to-offset", 4, "--export").out
    assert saved == f'{group},{topic},0,4\n"{group}, ""b""",{topic},0,4\n\n'
    both("--all-topics", "--to-latest")
    (path := tmp_path / "saved.csv").write_text(saved)
    both("--from-file", path)
    with Group(kt_broker.bootstrap, odd, topic) as other:
        assert watched.offsets() == other.offsets() == {0: 4}
    assert f"ignoring the rows of group '{odd}'" in reset("--from-file", path).err


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('"T",0,3\nT,1,99', "utf-8"),
        ("sep=;\r\nT; 0 ;3;;\r\n;;\r\nT;1;99\r\n", "utf-8-sig"),
        ("Offset\tNote\ttopic\tpartition\n3\t\tT\t0\n99\té\tT\t1\n", "utf-16"),
    ],
)
def test_files_as_people_save_them(reset, watched, topic, tmp_path, text, encoding):
    (path := tmp_path / "plan.csv").write_bytes(text.replace("T", topic).encode(encoding))
    reset("--from-file", path, "--execute")
    assert watched.offsets() == {0: 3, 1: 4}


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("T,1,1,200", "line 2: expected 3 values as in the first row, but found 4"),
        ("T,1,1.2E+09", "line 2: the offset is '1.2E+09'"),
        ("T,1,-1", "line 2: the offset is '-1'"),
        ('"T,1,1', "line 2: a quoted value must end"),
        ("T,0,4", "lines 1 and 2 both set"),
    ],
)
def test_a_doubtful_file_changes_nothing(reset, watched, topic, tmp_path, rest, message):
    (path := tmp_path / "plan.csv").write_text(f"T,0,3\n{rest}\n".replace("T", topic))
    assert message in reset("--from-file", path, "--execute", status=2).err
    assert watched.offsets() == {}


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--all-topics", 2, "needs a target"),
        ("--to-latest", 2, "needs --topic or --all-topics"),
        ("--all-topics --to-latest --shift-by 1", 2, "not both --to-latest and --shift-by"),
        ("--all-topics --to-latest --execute --dry-run", 2, "--dry-run"),
        ("--topic t:one --to-latest", 2, "'one' is not a partition's number"),
        ("--all-topics --to-datetime 01/02/2024", 2, "--to-datetime: "),
        ("--all-topics --to-latest", 1, "it has no committed offsets"),
    ],
)
def test_refusals(reset, flags, status, message):
    assert message in reset(*flags.split(), status=status).err
