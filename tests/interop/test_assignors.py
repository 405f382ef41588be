"""libkt's assignors give what Java's give."""

import random

import pytest

from support import run
from support.kafka import java_command

ASSIGNORS = ["range", "roundrobin", "roundrobin-0.11", "roundrobin-1.1"]

# "Aa" and "BB" have one hashCode. The last two letters are ordered differently in UTF-8 and UTF-16.
TOPICS = ["a", "b", "Aa", "BB", "first", "second", "t.1", "t-10", "t_2", "orders.eu-west-1.v2"]
LETTERS = "Cc0129-\xe9\uff21\U0001f600"


def random_group(rng):
    def names(count):
        drawn = ("".join(rng.choices(LETTERS, k=rng.randint(1, 3))) for _ in range(count))
        return list(dict.fromkeys(drawn))

    topics = rng.sample(TOPICS, rng.randint(1, 6))
    instances = names(12) if rng.random() < 0.4 else []
    alike = rng.random() < 0.4
    members = []
    for member in names(rng.randint(1, 12)):
        instance = instances.pop() if instances and rng.random() < 0.6 else ""
        wanted = topics if alike else rng.sample([*topics, "absent"], rng.randint(1, len(topics)))
        members.append(f"{member}/{instance}/{','.join(wanted)}")
    counts = (f"{topic}:{rng.choice([1, 2, 3, 7, 12, 30, 101])}" for topic in topics)
    return f"{' '.join(counts)} | {' '.join(members)}\n"


@pytest.mark.parametrize("version", [3, 4])
def test_seeded_groups_are_assigned_as_in_java(version):
    rng = random.Random(version)
    groups = [random_group(rng) for _ in range(500)]
    theirs = run(*java_command("Assign", version), input="".join(groups)).lines
    ours = run("assign", input="".join(groups)).lines
    cases = [(assignor, group) for group in groups for assignor in ASSIGNORS]
    for case, our_owners, their_owners in zip(cases, ours, theirs, strict=True):
        assert our_owners == their_owners, case
