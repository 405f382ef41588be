"""Apache Flume 1.11 as the tests see it. The `flume` fixture starts an agent."""

from ktdev.flume import agent_command, avro_client_command, flume_program_command
from ktdev.ports import is_listening
from support.agent import Logging, conf_file
from support.commands import ROOT, Process, run
from support.kafka import needing_java


def flume_java_command(program):
    """Returns the command line of tests/interop/java/PROGRAM.java, with Flume's jars and Log4j."""
    with needing_java():
        return flume_program_command(ROOT / "tests/interop/java" / f"{program}.java")


def flume_avro_client(*arguments, **options):
    """Runs `flume-ng avro-client`. Keywords are those of `run`."""
    __tracebackhide__ = True
    with needing_java():
        command = avro_client_command()
    return run(*command, *arguments, **options)


class Flume(Logging):
    """A Flume agent, from a path or a configuration's text. `folder` is its home and cwd.

    Its log has its warnings, its progress in starting, and what its logger sinks write.
    """

    def __init__(self, folder, conf, *, name="a1", env=None, **options):
        with needing_java():
            command = agent_command(conf_file(folder, conf), folder, name, **options)
        self.process = Process(*command, cwd=folder, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.__exit__()

    def wait_for_ports(self, *ports):
        __tracebackhide__ = True
        self.wait_until(lambda: all(map(is_listening, ports)))
        return self

    def stop(self):
        """Sends SIGTERM, which Flume takes seconds over. Leaving the test kills it at once."""
        __tracebackhide__ = True
        return self.process.stop()
