"""One partition of a kt-broker, through raw requests."""

from support.wire import Client, batch, parse_batches


class Partition:
    """Partition 0 of a new topic. Each call makes its own connection, so it outlives restarts."""

    def __init__(self, broker, topic, config=None):
        self.broker = broker
        self.topic = broker.create_topic(topic, config=config)

    def connect(self):
        return Client(self.broker.bootstrap)

    def send(self, client, records, *, acks=-1, **header):
        """Sends a batch without waiting; `outcome` reads the answer."""
        data = [{"index": 0, "records": batch(records, **header)}]
        topics = [{"name": self.topic, "partition_data": data}]
        client.send("Produce", 9, acks=acks, timeout_ms=30_000, topic_data=topics)

    def write(self, records, **options):
        """Returns the error code and the offset."""
        with self.connect() as client:
            self.send(client, records, **options)
            return outcome(client)

    def offset(self, timestamp):
        """Asks ListOffsets."""
        topics = [{"name": self.topic, "partitions": [{"timestamp": timestamp}]}]
        with self.connect() as client:
            answer = client.call("ListOffsets", 7, topics=topics)["topics"][0]["partitions"][0]
        assert answer["error_code"] == 0
        return answer["offset"]

    @property
    def start(self):
        return self.offset(-2)

    @property
    def end(self):
        return self.offset(-1)

    def values(self):
        """Returns all that a consumer can read, by offset."""
        found, start = {}, self.start
        position = start
        with self.connect() as client:
            while True:
                answer = client.fetch(self.topic, position)
                assert answer["error_code"] == 0
                if not (batches := parse_batches(answer["records"])):
                    return {offset: value for offset, value in found.items() if offset >= start}
                for each in batches:
                    found |= {record["offset"]: record["value"] for record in each["records"]}
                    position = each["base_offset"] + each["last_offset_delta"] + 1

    def delete_before(self, offset):
        """Returns the error code and the new start."""
        topics = [{"name": self.topic, "partitions": [{"offset": offset}]}]
        with self.connect() as client:
            answer = client.call("DeleteRecords", 2, topics=topics)["topics"][0]["partitions"][0]
        return answer["error_code"], answer["low_watermark"]

    @property
    def folder(self):
        return self.broker.data / f"{self.topic}-0"

    def segments(self):
        """Returns the paths of the .log files, oldest first."""
        return sorted(self.folder.glob("*.log"))


def outcome(client):
    """Returns the error code and the offset from the next response to a Produce."""
    answer = client.receive()["responses"][0]["partition_responses"][0]
    return answer["error_code"], answer["base_offset"]


def sequenced(sequence, producer=7):
    """Returns the header fields of an idempotent producer's batch."""
    return {"producer_id": producer, "producer_epoch": 0, "base_sequence": sequence}
