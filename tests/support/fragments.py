"""Completes a fragment of an agent's configuration, so that `kt-agent --check` can judge it."""

import re

from ktdev.ports import HOST

_KEY = re.compile(r"(\w+)\.(sources|channels|sinks|sinkgroups)\b")


def agent_names(text):
    return sorted({found[1] for line in text.splitlines() if (found := _KEY.match(line))})


def completed(text, agent):
    """Returns `text` after the properties that it leaves out, and without other agents' lines."""
    lines = [line for line in text.splitlines() if line.startswith(f"{agent}.")]
    pairs = (line.removeprefix(f"{agent}.").partition("=") for line in lines)
    given = {key.strip(): value.strip() for key, _, value in pairs}
    added = (f"{agent}.{key} = {value}" for key, value in _rest(given).items() if key not in given)
    return "\n".join([*added, *lines, ""])


def _rest(given):
    def named(kind):
        return {key.split(".")[1] for key in given if key.startswith(f"{kind}.")}

    def listed(pattern):
        lists = (value for key, value in given.items() if re.fullmatch(pattern, key))
        return {name for value in lists for name in value.split()}

    rest = {}
    groups = named("sinkgroups")
    for group in groups:
        rest[f"sinkgroups.{group}.sinks"] = "east west"
        rest[f"sinkgroups.{group}.processor.type"] = "load_balance"
    members = listed(r"sinkgroups\.\w+\.sinks") or ({"east", "west"} if groups else set())

    channels = sorted(named("channels") | listed(r"sources\.\w+\.channels")) or ["c1"]
    sources = named("sources") or {"r1"}
    sinks = sorted(named("sinks") | members - groups) or [f"to_{name}" for name in channels]
    for name in channels:
        rest[f"channels.{name}.type"] = "memory"
    for name in sources:
        rest[f"sources.{name}.channels"] = " ".join(channels)
        rest |= _typed(given, f"sources.{name}.", {"type": "avro", "bind": HOST, "port": 0})
    for at, name in enumerate(sinks):
        prefix = f"sinks.{name}."
        rest[prefix + "channel"] = channels[at % len(channels)]
        if any(key.startswith(prefix + "hdfs.") for key in given):
            rest |= _typed(given, prefix, {"type": "hdfs", "hdfs.path": "file:///logs"})
        else:
            rest |= _typed(given, prefix, {"type": "avro", "hostname": HOST, "port": 4545})

    kinds = {"sources": sources, "channels": channels, "sinks": sinks, "sinkgroups": groups}
    return rest | {kind: " ".join(sorted(names)) for kind, names in kinds.items() if names}


def _typed(given, prefix, properties):
    """A fragment that names a component's type must give what that type requires."""
    if prefix + "type" in given:
        return {}
    return {prefix + key: value for key, value in properties.items()}
