"""Filling topics with kcat and reading them with kt-consume."""

import fcntl
import struct
import termios

from support import run, wait_until

WHOLE_TOPIC = ("--from-beginning", "--until-end")


def numbered(count, start=0, width=100):
    """Distinct lines of one width, which sort in their own order."""
    return [f"{number:09d}".ljust(width, "x") for number in range(start, start + count)]


def produce(cluster, topic, lines, *flags, partition=0):
    text = "".join(f"{line}\n" for line in lines)
    run("kcat", "-P", "-b", cluster.bootstrap, "-t", topic, "-p", partition, *flags, input=text)


def filled(cluster, topic, count, partitions=1):
    """Creates the topic with `count` lines in each partition, and returns all the lines."""
    cluster.create_topic(topic, partitions)
    lines = numbered(count * partitions)
    for partition in range(partitions):
        produce(cluster, topic, lines[partition * count :][:count], partition=partition)
    return lines


def command(cluster, topic, *flags):
    return ("kt-consume", "--bootstrap-server", cluster.bootstrap, "--topic", topic, *flags)


def consume(cluster, topic, *flags, **options):
    return run(*command(cluster, topic, *flags), **options)


def each(flag, *values):
    """The flag before every value."""
    return [word for value in values for word in (flag, value)]


def wait_until_full(pipe):
    """Waits until the writer of a pipe that nobody reads is blocked."""
    capacity = fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)

    def unread():
        return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0]

    wait_until(lambda: unread() > capacity // 2)
