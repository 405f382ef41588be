"""The round trip of test_broker_clients.py with kafka-python: BOOTSTRAP TOPIC GROUP COUNT."""

import sys
from itertools import islice

from kafka import KafkaConsumer, KafkaProducer

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]


def show(step, place, key, header, value):
    fields = (key.decode(), f"{header[0]}={header[1].decode()}", value.decode())
    print(step, place.partition, place.offset, place.timestamp, *fields)


def produce(step, bootstrap, topic, codec, count):
    compression = None if codec == "none" else codec
    producer = KafkaProducer(bootstrap_servers=bootstrap, compression_type=compression, acks="all")
    header = ("codec", codec.encode())
    keys = [f"{codec}-{number}".encode() for number in range(count)]
    futures = [producer.send(topic, key * 30, key, [header]) for key in keys]
    for key, future in zip(keys, futures, strict=True):
        show(step, future.get(), key, header, key * 30)
    producer.close()


def consume(step, bootstrap, topic, group, count):
    consumer = KafkaConsumer(
        topic,
        bootstrap_servers=bootstrap,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    )
    for record in islice(consumer, count):
        show(step, record, record.key, record.headers[0], record.value)
    consumer.commit()
    consumer.close()


def main(bootstrap, topic, group, count):
    for codec in CODECS:
        produce("sent", bootstrap, topic, codec, count)
    consume("read", bootstrap, topic, group, count * len(CODECS))
    produce("added", bootstrap, topic, "none", count)
    consume("resumed", bootstrap, topic, group, count)


main(*sys.argv[1:4], int(sys.argv[4]))
