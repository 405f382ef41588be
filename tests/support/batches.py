"""Builds record batches, good and bad, and takes them apart."""

import ctypes
import gzip
import io
import struct
import time
from functools import cache

from support.schemas import read_uvarint, take, uvarint

CODECS = ("none", "gzip", "snappy", "lz4", "zstd")

_HEADER = struct.Struct(">qiibIhiqqqhii")
_HEADER_FIELDS = (
    "base_offset",
    "length",
    "leader_epoch",
    "magic",
    "crc",
    "attributes",
    "last_offset_delta",
    "base_timestamp",
    "max_timestamp",
    "producer_id",
    "producer_epoch",
    "base_sequence",
    "count",
)
_LENGTH_STARTS_AT = 12
_CRC_STARTS_AT = 21


@cache
def _crc_table():
    table = range(256)
    for _ in range(8):
        table = [crc >> 1 ^ (0x82F63B78 if crc & 1 else 0) for crc in table]
    return table


def crc32c(data):
    """Returns the checksum that batches use."""
    table, crc = _crc_table(), 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 0xFF] ^ crc >> 8
    return crc ^ 0xFFFFFFFF


def compress(codec, data):
    """Compresses with the system's library for one of CODECS."""
    if codec == "none":
        return data
    if codec == "gzip":
        return gzip.compress(data, mtime=0)
    size, room = ctypes.c_size_t(len(data)), ctypes.c_size_t(len(data) * 2 + 1024)
    out = ctypes.create_string_buffer(room.value)
    library = ctypes.CDLL(f"lib{codec}.so.1")
    if codec == "snappy":
        library.snappy_compress(data, size, out, ctypes.byref(room))
        length = room.value
    elif codec == "lz4":
        independent_blocks = struct.pack("=ii120x", 0, 1)  # LZ4F_preferences_t
        length = library.LZ4F_compressFrame(out, room, data, size, independent_blocks)
    else:
        length = library.ZSTD_compress(out, room, data, size, 3)
    return out.raw[:length]


def _varint(number):
    return uvarint(number << 1 ^ number >> 63)


def _sized(data):
    data = data.encode() if isinstance(data, str) else data
    return _varint(-1) if data is None else _varint(len(data)) + data


def _record(base_timestamp, *, offset_delta, timestamp, key=None, value=None, headers=()):
    position = b"\0" + _varint(timestamp - base_timestamp) + _varint(offset_delta)
    pairs = b"".join(_sized(name) + _sized(data) for name, data in headers)
    return _sized(position + _sized(key) + _sized(value) + _varint(len(headers)) + pairs)


def batch(records, *, codec="none", timestamp=None, payload=None, **header):
    """Returns a batch of `records`, stamped now unless `timestamp` is given.

    A record is a value, or a dict of any of key, value, headers, timestamp and offset_delta.
    Other keywords set header fields, such as producer_id, or falsify them, such as crc or count.
    `payload` replaces all that follows the header.
    """
    if unknown := header.keys() - set(_HEADER_FIELDS):
        raise KeyError(f"a batch has no {sorted(unknown)}, only {_HEADER_FIELDS}")
    if timestamp is None:
        timestamp = time.time_ns() // 1_000_000
    records = [
        {"offset_delta": index, "timestamp": timestamp}
        | (record if isinstance(record, dict) else {"value": record})
        for index, record in enumerate(records)
    ]
    times = [record["timestamp"] for record in records] or [timestamp]
    if payload is None:
        payload = compress(codec, b"".join(_record(times[0], **record) for record in records))
    fields = {
        "base_offset": 0,
        "length": _HEADER.size - _LENGTH_STARTS_AT + len(payload),
        "leader_epoch": -1,
        "magic": 2,
        "crc": 0,
        "attributes": CODECS.index(codec),
        "last_offset_delta": len(records) - 1,
        "base_timestamp": times[0],
        "max_timestamp": max(times),
        "producer_id": -1,
        "producer_epoch": -1,
        "base_sequence": -1,
        "count": len(records),
    } | header
    if "crc" not in header:
        fields["crc"] = crc32c(_HEADER.pack(*fields.values())[_CRC_STARTS_AT:] + payload)
    return _HEADER.pack(*fields.values()) + payload


def _read_varint(stream):
    number = read_uvarint(stream)
    return number >> 1 ^ -(number & 1)


def _read_sized(stream):
    size = _read_varint(stream)
    return None if size < 0 else take(stream, size)


def _read_record(stream, header):
    body = io.BytesIO(_read_sized(stream)[1:])
    return {
        "timestamp": header["base_timestamp"] + _read_varint(body),
        "offset": header["base_offset"] + _read_varint(body),
        "key": _read_sized(body),
        "value": _read_sized(body),
        "headers": [(_read_sized(body), _read_sized(body)) for _ in range(_read_varint(body))],
    }


def parse_batches(data):
    """Returns the whole batches in `data`, checking their CRCs.

    Each is a dict of the header's fields, `codec`, `payload` and `records`. The records are None
    under codecs other than gzip.
    """
    batches, stream = [], io.BytesIO(data)
    while len(raw := stream.read(_HEADER.size)) == _HEADER.size:
        header = dict(zip(_HEADER_FIELDS, _HEADER.unpack(raw), strict=True))
        size = header["length"] + _LENGTH_STARTS_AT - _HEADER.size
        if len(payload := stream.read(size)) < size:
            break
        assert crc32c(raw[_CRC_STARTS_AT:] + payload) == header["crc"], f"wrong CRC in {header}"
        codec, records = CODECS[header["attributes"] & 7], None
        if codec in ("none", "gzip"):
            plain = io.BytesIO(gzip.decompress(payload) if codec == "gzip" else payload)
            records = [_read_record(plain, header) for _ in range(header["count"])]
        batches.append(header | {"codec": codec, "payload": payload, "records": records})
    return batches


def parse_records(data):
    """Returns the records in `data`, as dicts of offset, timestamp, key, value and headers."""
    return [record for parsed in parse_batches(data) for record in parsed["records"]]
