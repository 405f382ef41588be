"""The producer engine of the current test. The `engine` fixture chooses; C suites inherit it."""

import os

ENGINES = ("librdkafka", "direct")
VARIABLE = "KT_TEST_ENGINE"


def engine_property(prefix=""):
    """Returns the property that chooses it, or nothing if the test takes the default."""
    return {f"{prefix}kt.engine": os.environ[VARIABLE]} if VARIABLE in os.environ else {}


def engine_flag():
    return ["--engine", os.environ[VARIABLE]] if VARIABLE in os.environ else []
