"""A running tests/drivers/numbered_load, and its reports so far."""

from collections import Counter

from support.campaign.oracle import STREAM_TOPICS, Account, Report
from support.commands import Process

TEMPERS = {
    # It outlasts every fault, so it may fail no record of the lasting topic.
    "patient": {"request.timeout.ms": 3000, "delivery.timeout.ms": 120_000},
    # It gives up on records in mid-fault, and must carry on with a gap in its sequence numbers.
    "hasty": {"request.timeout.ms": 1000, "delivery.timeout.ms": 2000, "max.block.ms": 1000},
}
_COMMON = {"acks": "all", "enable.idempotence": "true", "batch.size": 16384}


class Load:
    """Its reports and its log stay in `folder`, as NAME.reports and NAME.log."""

    def __init__(self, folder, engine, temper, rate, topics, settings):
        self.name = f"{engine}-{temper}"
        self.temper = temper
        self.reports = []
        self.acknowledged = Counter()  # By (topic, partition).
        self.failed = 0
        self._sent = None
        self._unfinished_line = ""
        self._log = folder / f"{self.name}.log"
        settings = {"kt.engine": engine, **_COMMON, **TEMPERS[temper], **settings}
        arguments = [self.name, rate, *topics, *(f"{k}={v}" for k, v in settings.items())]
        path = folder / f"{self.name}.reports"
        with path.open("wb") as reports, self._log.open("wb") as log:
            self._process = Process("numbered_load", *arguments, stdout=reports, stderr=log)
        self._output = path.open()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.__exit__()
        self._output.close()

    def last_words(self):
        return "".join(self._log.read_text().splitlines(keepends=True)[-10:])

    def use_partitions(self, count):
        self._process.write(f"{count}\n")

    def follow(self):
        """Takes in the new reports, and fails if the program has ended."""
        if not self._process.running:
            self._process.snapshot().expect(None)
            raise AssertionError(f"{self.name} ended early:\n{self._log.read_text()[-3000:]}")
        self._read()
        return self

    def stop_sending(self):
        self._process.popen.stdin.close()

    def finish(self):
        """Waits for the producer to close, and returns its account."""
        self._process.finish(timeout=180)
        self._read()
        return Account(self._sent, self.reports)

    def _read(self):
        *lines, self._unfinished_line = (self._unfinished_line + self._output.read()).split("\n")
        for line in lines:
            if line.startswith("sent "):
                self._sent = [int(count) for count in line.split()[1:]]
                continue
            report = Report.parse(line)
            self.reports.append(report)
            if report.status == "KT_OK":
                self.acknowledged[STREAM_TOPICS[report.stream], report.partition] += 1
            else:
                self.failed += 1
