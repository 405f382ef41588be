"""Encodes and decodes Kafka's messages by the schemas in Kafka's own jars.

It shares nothing with protocol/, so a mistake there cannot hide behind the same mistake here.
"""

import json
import re
import struct
import uuid
import zipfile
from functools import cache

from ktdev.jars import KAFKA
from support.kafka import needing_java

NO_ID = uuid.UUID(int=0)
_NUMBERS = {
    name: struct.Struct(">" + code)
    for name, code in {
        "bool": "?",
        "int8": "b",
        "int16": "h",
        "uint16": "H",
        "int32": "i",
        "int64": "q",
        "float64": "d",
    }.items()
}


@cache
def _jar(release):
    with needing_java():
        paths = KAFKA[release].classpath().split(":")
    return zipfile.ZipFile(next(path for path in paths if "/kafka-clients-" in path))


@cache
def _load(name, release):
    text = _jar(release).read(f"common/message/{name}.json").decode()
    return json.loads(re.sub(r"(?m)^\s*//.*$", "", text))


@cache
def _within(versions, version):
    if versions in (None, "none"):
        return False
    if versions.endswith("+"):
        return version >= int(versions[:-1])
    bounds = versions.split("-")
    return int(bounds[0]) <= version <= int(bounds[-1])


@cache
def _snake_case(name):
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def uvarint(number):
    """Returns the bytes of an unsigned varint."""
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def take(stream, size):
    """Reads exactly `size` bytes."""
    data = stream.read(size)
    assert len(data) == size, "the data is cut short"
    return data


def read_uvarint(stream):
    """Reads an unsigned varint."""
    number = shift = 0
    while (byte := take(stream, 1)[0]) >= 0x80:
        number |= (byte & 0x7F) << shift
        shift += 7
    return number | byte << shift


class Schema:
    """One message, such as "FetchRequest", at one version."""

    def __init__(self, name, version):
        spec = _load(name, 4)
        self.release = 4 if version >= int(spec["validVersions"].split("-")[0]) else 3
        if self.release == 3:
            spec = _load(name, 3)  # Kafka 4 no longer describes the oldest versions.
        self.version = version
        self.api_key = spec.get("apiKey")
        self.flexible = _within(spec["flexibleVersions"], version)
        self._spec = spec
        self._common = {part["name"]: part for part in spec.get("commonStructs", ())}

    def encode(self, values):
        """Members left out get their default; those of other versions are ignored."""
        return self._encode_struct(self._spec, values)

    def decode(self, stream):
        """Returns a dict of this version's members."""
        return self._decode_struct(self._spec, stream)

    def sample(self, random):
        """Returns a message with arbitrary contents, nulls and defaults among them."""
        return self._sample(random, self._spec, "struct")

    def defaults(self):
        """Returns the default of each member of any version, by its path of names."""
        return dict(self._walk_defaults(self._spec, ()))

    def _walk_defaults(self, owner, path):
        for name, field in self._all_fields(owner).items():
            yield (*path, name), self._default(field)
            if "fields" in field:
                yield from self._walk_defaults(field, (*path, name))

    def _sample_field(self, random, field):
        if _within(field.get("nullableVersions"), self.version) and random.random() < 0.25:
            return None
        if "tag" in field and random.random() < 0.5:
            return self._default(field)
        return self._sample(random, field, field["type"])

    def _sample(self, random, field, kind):
        if kind in _NUMBERS:
            return _NUMBERS[kind].unpack(random.randbytes(_NUMBERS[kind].size))[0]
        if kind == "uuid":
            return uuid.UUID(bytes=random.randbytes(16))
        if kind == "string":
            return "".join(random.choices("ab.\0é€😀", k=random.choice((0, 1, 7, 70))))
        if kind in ("bytes", "records"):
            return random.randbytes(random.choice((0, 5, 127)))
        if kind.startswith("[]"):
            return [self._sample(random, field, kind[2:]) for _ in range(random.randrange(3))]
        return {name: self._sample_field(random, f) for name, f in self._fields(field).items()}

    def _all_fields(self, owner):
        fields = owner.get("fields") or self._common[owner["type"].removeprefix("[]")]["fields"]
        return {_snake_case(field["name"]): field for field in fields}

    def _fields(self, owner):
        fields = self._all_fields(owner).items()
        return {name: field for name, field in fields if _within(field["versions"], self.version)}

    def _default(self, field):
        kind, text = field["type"], str(field.get("default", ""))
        if text == "null":
            return None
        if kind == "bool":
            return text.lower() == "true"
        if kind in _NUMBERS:
            return int(text or "0", 0)
        if kind.startswith("[]"):
            return []
        plain = {"string": text, "bytes": b"", "records": b"", "uuid": NO_ID}
        if kind in plain:
            return plain[kind]
        return {name: self._default(member) for name, member in self._fields(field).items()}

    def _encode_struct(self, owner, values):
        known = self._all_fields(owner)
        if unknown := values.keys() - known.keys():
            raise KeyError(f"{owner['name']} has no {sorted(unknown)}, only {list(known)}")
        parts, tags = [], []
        for name, field in self._fields(owner).items():
            default = self._default(field)
            value = values.get(name, default)
            data = self._encode(field, field["type"], value)
            if "tag" not in field:
                parts.append(data)
            elif value != default:
                tags.append(uvarint(int(field["tag"])) + uvarint(len(data)) + data)
        if self.flexible:
            parts += [uvarint(len(tags)), *tags]
        return b"".join(parts)

    def _encode(self, field, kind, value):
        if kind in _NUMBERS:
            return _NUMBERS[kind].pack(value)
        if kind == "uuid":
            return value.bytes
        if kind.startswith("[]"):
            items = (self._encode(field, kind[2:], item) for item in value or ())
            return self._encode_length(kind, value) + b"".join(items)
        if kind in ("string", "bytes", "records"):
            data = value.encode() if isinstance(value, str) else value
            return self._encode_length(kind, data) + (data or b"")
        return self._encode_struct(field, value)

    def _encode_length(self, kind, value):
        length = -1 if value is None else len(value)
        if self.flexible:
            return uvarint(length + 1)
        return _NUMBERS["int16" if kind == "string" else "int32"].pack(length)

    def _decode_struct(self, owner, stream):
        values, tagged = {}, {}
        for name, field in self._fields(owner).items():
            if "tag" in field:
                tagged[int(field["tag"])] = name, field
                values[name] = self._default(field)
            else:
                values[name] = self._decode(field, field["type"], stream)
        for _ in range(read_uvarint(stream) if self.flexible else 0):
            tag, size = read_uvarint(stream), read_uvarint(stream)
            if tag in tagged:
                name, field = tagged[tag]
                values[name] = self._decode(field, field["type"], stream)
            else:
                take(stream, size)
        return values

    def _decode(self, field, kind, stream):
        if kind in _NUMBERS:
            return _NUMBERS[kind].unpack(take(stream, _NUMBERS[kind].size))[0]
        if kind == "uuid":
            return uuid.UUID(bytes=take(stream, 16))
        if kind not in ("string", "bytes", "records") and not kind.startswith("[]"):
            return self._decode_struct(field, stream)

        if self.flexible:
            length = read_uvarint(stream) - 1
        else:
            length = self._decode(field, "int16" if kind == "string" else "int32", stream)
        if length < 0:
            nullable = _within(field.get("nullableVersions"), self.version)
            assert nullable, f"{field['name']} must not be null in version {self.version}"
            return None
        if kind.startswith("[]"):
            return [self._decode(field, kind[2:], stream) for _ in range(length)]
        data = take(stream, length)
        return data.decode(errors="replace") if kind == "string" else data
