"""The lint check that folders depend one way, against the real table."""

from pathlib import PurePosixPath

import pytest

from checks.layers import faults, read_table
from checks.runner import ROOT

TABLE = read_table((ROOT / "docs/architecture.md").read_text())


def check(file, include):
    return list(faults(TABLE, PurePosixPath(file), f"#include <stdio.h>\n#include {include}\n"))


@pytest.mark.parametrize(
    ("file", "include"),
    [
        ("base/a.c", "<kt/common.h>"),
        ("agent/sinks/a.c", '"agent/sources/b.h"'),
        ("broker/a.c", '"storage/b.h"'),
        ("tools/topics/a.c", '"tools/common/b.h"'),
        ("tools/topics/a.c", '"tools/topics/b.h"'),
    ],
)
def test_own_and_higher_folders_are_allowed(file, include):
    assert check(file, include) == []


@pytest.mark.parametrize(
    ("file", "include", "message"),
    [
        ("storage/a.c", '"broker/b.h"', "storage/a.c:2: includes broker/b.h, but broker/ is not"),
        ("include/kt/a.h", '"base/b.h"', "base/ is not above include/kt/"),
        ("tools/topics/a.c", '"tools/groups/b.h"', "tools/groups/ is not above tools/topics/"),
        ("base/a.c", '"base/../agent/b.h"', "is not a path into a folder"),
        ("base/a.c", '"tests/unit/b.h"', "is not a path into a folder"),
        ("unlisted/a.c", '"base/b.h"', "has no row"),
    ],
)
def test_any_other_include_is_named(file, include, message):
    (fault,) = check(file, include)
    assert message in fault
