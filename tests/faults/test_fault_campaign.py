"""Both engines at once, under load, through every fault. docs/testing.md lists the variables."""

import os
import random
import time
from collections import Counter
from contextlib import ExitStack
from itertools import filterfalse, product

import pytest

from support.campaign.faults import FAULTS
from support.campaign.load import TEMPERS, Load
from support.campaign.oracle import (
    STREAM_TOPICS,
    Violation,
    is_known_of_librdkafka,
    judge,
    summarize,
)
from support.campaign.proxy import Proxy
from support.campaign.stage import Stage
from support.kafka import java_command

ENGINES = os.environ.get("KT_CAMPAIGN_ENGINES", "librdkafka,direct").split(",")
SECONDS = int(os.environ.get("KT_CAMPAIGN_SECONDS", "0"))
SEED = int(os.environ.get("KT_CAMPAIGN_SEED", "1"))
RATE = int(os.environ.get("KT_CAMPAIGN_RATE", "500"))
CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]


@pytest.fixture
def stage(trio, spawn, tmp_path):
    reader = spawn(*java_command("CopyTopics"), trio.bootstrap)
    with ExitStack() as stack:
        stage = Stage(trio, stack.enter_context(Proxy(trio)), reader, tmp_path)
        codecs = dict(zip(TEMPERS, random.Random(SEED).sample(CODECS, len(TEMPERS)), strict=True))
        for engine, temper in product(ENGINES, TEMPERS):
            settings = {"bootstrap.servers": stage.proxy.bootstrap}
            settings["compression.type"] = codecs[temper]
            load = Load(tmp_path, engine, temper, RATE, stage.names.values(), settings)
            stage.loads.append(stack.enter_context(load))
        stage.announce_partitions()
        yield stage
        # Shown with a failure, for a machine whose temporary folders are gone by then.
        for load in stage.loads:
            print(f"the end of {load.name}.log:\n{load.last_words()}")


def schedule(chance):
    """Yields every fault once, then more rounds of them until the time is up."""
    deadline = time.monotonic() + SECONDS
    yield from chance.sample(FAULTS, len(FAULTS))
    while True:
        for fault in chance.sample(FAULTS, len(FAULTS)):
            if time.monotonic() > deadline:
                return
            yield fault


def needless_failures(loads):
    return [
        Violation("failed with time to spare", load.name, report)
        for load in loads
        for report in load.reports
        if load.temper == "patient"
        and report.status != "KT_OK"
        and STREAM_TOPICS[report.stream] == "lasting"
    ]


def print_counts(stage, accounts):
    for name, account in accounts.items():
        outcomes = Counter(report.outcome for report in account.reports)
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        print(f"{name}: {sum(account.sent):,} sent, {counts}")
    stored = sum(len(life.lines) for life in stage.lives)
    print(f"{stored:,} records read back, {stage.proxy.cuts.total()} connections cut")


@pytest.mark.timeout(SECONDS + 600)
def test_every_report_is_true_through_every_fault(stage):
    chance = random.Random(SEED)
    stage.wait_for_progress()
    for fault in schedule(chance):
        started = time.monotonic()
        print(f"{time.strftime('%X')} {fault.__name__}", end="", flush=True)
        fault(stage, chance)
        stage.wait_for_progress()
        print(f", {time.monotonic() - started:.1f} s")

    for load in stage.loads:
        load.stop_sending()
    accounts = {load.name: load.finish() for load in stage.loads}
    for topic in stage.names:
        stage.read(topic)
        stage.delete(topic)
    print_counts(stage, accounts)
    findings = judge(accounts, stage.lives) + needless_failures(stage.loads)
    if known := summarize(filter(is_known_of_librdkafka, findings)):
        print(f"within librdkafka's known limits:\n{known}")
    if violations := list(filterfalse(is_known_of_librdkafka, findings)):
        pytest.fail(f"with seed {SEED}:\n{summarize(violations)}", pytrace=False)
