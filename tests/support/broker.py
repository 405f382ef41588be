"""kt-broker as the tests see it."""

from ktdev.broker import Broker
from ktdev.ports import free_port
from support import sanitizers
from support.commands import command_path, run
from support.kafka import java_command, run_tool

# As on the Kafka clusters of the tests, so that the two answer alike.
QUICK_SETTINGS = {"group.initial.rebalance.delay.ms": 0, "group.min.session.timeout.ms": 1000}


class KtBroker(Broker):
    """The built kt-broker, which Kafka's tools and Java clients of either version can be run on."""

    def __init__(self, folder, settings=None):
        # Port 0 would give an ephemeral port, which a client could take during a restart.
        settings = QUICK_SETTINGS | (settings or {})
        super().__init__(command_path("kt-broker"), folder, settings, free_port())

    def tool(self, name, *arguments, version=4, **options):
        """Runs kafka-NAME.sh against this broker."""
        __tracebackhide__ = True
        return run_tool(name, version, "--bootstrap-server", self.bootstrap, *arguments, **options)

    def java(self, program, *arguments, version=4, **options):
        """Runs tests/interop/java/PROGRAM.java."""
        __tracebackhide__ = True
        return run(*java_command(program, version), *arguments, **options)

    def revive(self):
        """If it has died, raises with the reason, having started it again for the next test."""
        if not self.pid:
            try:
                self.kill()
            finally:
                self.start()

    def _failure(self, what):
        reports = sanitizers.take_reports()
        return super()._failure(f"{what}\n{reports}" if reports else what)
