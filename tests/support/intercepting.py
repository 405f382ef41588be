"""Flows whose avro sources have interceptors, and the events that come out of them."""

from support import avro
from support.agent import flow, roll_sink, rolled_lines

MILLIS = "org.apache.flume.interceptor.RegexExtractorInterceptorMillisSerializer"
UUID = "org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder"


def extractor(regex, *headers, time=None):
    """A regex_extractor. With a Joda pattern in `time`, the first group is read by it."""
    names = {f"serializers.s{n}.name": header for n, header in enumerate(headers)}
    order = " ".join(f"s{n}" for n in range(len(headers)))
    millis = {"serializers.s0.type": MILLIS, "serializers.s0.pattern": time} if time else {}
    return {"type": "regex_extractor", "regex": regex, "serializers": order} | names | millis


def replacer(pattern, replacement=None, **properties):
    given = {} if replacement is None else {"replaceString": replacement}
    return {"type": "search_replace", "searchPattern": pattern} | given | properties


def intercepted_flow(folder, chains):
    """`chains` maps a port to its interceptors, which are named i0, i1 and so on."""
    sources = {}
    for port, chain in chains.items():
        source = avro.source(port) | {"interceptors": " ".join(f"i{n}" for n in range(len(chain)))}
        for n, properties in enumerate(chain):
            source |= {f"interceptors.i{n}.{key}": value for key, value in properties.items()}
        sources[f"r{len(sources)}"] = source
    sink = roll_sink(folder, **{"sink.serializer": "header_and_text"})
    channel = {"type": "memory", "capacity": 10000, "transactionCapacity": 5000, "keep-alive": 0}
    return flow(sources=sources, channels={"c1": channel}, sinks={"k1": sink})


def written_events(folder):
    """Returns each body with a dict of its headers, none of which may hold ", " or "} "."""
    lines = (line[1:].split("} ", 1) for line in rolled_lines(folder))
    return [
        (body, dict(pair.split("=", 1) for pair in headers.split(", ") if pair))
        for headers, body in lines
    ]
