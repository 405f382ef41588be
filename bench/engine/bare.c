/*
 * The floor: one thread partitions each record, encodes it into a batch, checksums the batch,
 * writes it to one broker and checks the answer. It has no lock, timer, retry, codec or report, and
 * reuses a batch's memory as soon as it is written.
 */
#include "bench/engine/driver.h"

#include "base/clock.h"
#include "protocol/batch.h"
#include "protocol/big_endian.h"
#include "protocol/varint.h"

#include <kt/partitioner.h>

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PRODUCE = 0,
    INIT_PRODUCER_ID = 22,
    IN_FLIGHT = 5,
    REQUEST_BYTES = 1 << 20,
    MOST_BATCHES = 256, /* in a request */
    RECORD_OVERHEAD = 32,
    LANE_PREFIX = 8 /* the partition's number and the batch's size */
};

typedef struct {
    uint8_t *start; /* of the batch, which follows its prefix */
    uint8_t *at;
    int32_t count;
    int32_t sequence;
    int64_t first_ms;
} lane;

static struct {
    const job *work;
    int fd;
    lane *lanes;
    uint8_t *memory;
    size_t batch_size;
    int32_t sticky;
    int16_t acks, epoch;
    int64_t producer_id, now_ms;
    int64_t requests, answers, acknowledged;
    int64_t records_in[IN_FLIGHT];
    uint8_t answer[1 << 16];
} bare;

static const char *property(const char *name)
{
    for (char **pair = bare.work->properties; *pair; pair += 2) {
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    }
    die("the bare loop needs acks, enable.idempotence and batch.size");
}

/* parts[0] is left for the request's header. */
static void write_request(uint16_t api, uint16_t version, struct iovec *parts, int count)
{
    uint8_t header[14] = {0}; /* ends with correlation id 0 and an empty client id */
    size_t size = 0;
    parts[0] = (struct iovec){header, sizeof header};
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    kt_store_be32(header, (uint32_t)size - 4);
    kt_store_be16(header + 4, api);
    kt_store_be16(header + 6, version);
    if (writev(bare.fd, parts, count) != (ssize_t)size)
        die("cannot write a request");
    parts[0] = (struct iovec){0};
}

/* Returns what follows the correlation id. */
static const uint8_t *read_answer(void)
{
    if (recv(bare.fd, bare.answer, 4, MSG_WAITALL) != 4)
        die("the broker closed the connection");
    size_t size = kt_load_be32(bare.answer);
    if (size > sizeof bare.answer || recv(bare.fd, bare.answer, size, MSG_WAITALL) != (ssize_t)size)
        die("cannot read an answer");
    return bare.answer + 4;
}

static void await_acknowledgement(void)
{
    const size_t entry = 30; /* partition, error, and three offsets or times */
    const uint8_t *at = read_answer() + 4 + 2 + strlen(bare.work->topic);
    uint32_t count = kt_load_be32(at);
    if (count < 1 || count > MOST_BATCHES)
        die("an answer has the wrong number of partitions");
    for (size_t i = 0; i < count; i++) {
        if (kt_load_be16(at + 4 + i * entry + 4))
            die("the broker refused a batch");
    }
    bare.acknowledged += bare.records_in[bare.answers++ % IN_FLIGHT];
}

static struct iovec seal(lane *from)
{
    bool idempotent = bare.producer_id != KT_NO_PRODUCER_ID;
    kt_batch batch = {.size = (size_t)(from->at - from->start),
                      .leader_epoch = -1,
                      .magic = KT_BATCH_MAGIC,
                      .last_offset_delta = from->count - 1,
                      .base_timestamp = from->first_ms,
                      .max_timestamp = bare.now_ms,
                      .producer_id = bare.producer_id,
                      .producer_epoch = bare.epoch,
                      .base_sequence = idempotent ? from->sequence : -1,
                      .count = from->count};
    kt_batch_seal(&batch, from->start);
    kt_store_be32(from->start - LANE_PREFIX, (uint32_t)(from - bare.lanes));
    kt_store_be32(from->start - 4, (uint32_t)batch.size);
    from->sequence += from->count;
    from->count = 0;
    from->at = from->start + KT_BATCH_HEADER_SIZE;
    return (struct iovec){from->start - LANE_PREFIX, batch.size + LANE_PREFIX};
}

static void write_produce(struct iovec *parts, int batches)
{
    uint8_t body[32 + 256];
    size_t name_len = strnlen(bare.work->topic, 256);
    kt_store_be16(body, UINT16_MAX); /* no transaction */
    kt_store_be16(body + 2, (uint16_t)bare.acks);
    kt_store_be32(body + 4, 30000);
    kt_store_be32(body + 8, 1);
    kt_store_be16(body + 12, (uint16_t)name_len);
    memcpy(body + 14, bare.work->topic, name_len);
    kt_store_be32(body + 14 + name_len, (uint32_t)batches);
    parts[1] = (struct iovec){body, 18 + name_len};
    write_request(PRODUCE, 7, parts, 2 + batches);
    parts[1] = (struct iovec){0};
}

/* Sends a partition's batch, and those of the next partitions while the request has room. */
static void send_request(int32_t partition)
{
    struct iovec parts[2 + MOST_BATCHES];
    int batches = 0;
    int64_t records = 0;
    size_t bytes = 0;
    for (int32_t i = 0; i < bare.work->partitions && batches < MOST_BATCHES; i++) {
        lane *from = &bare.lanes[(partition + i) % bare.work->partitions];
        if (!from->count)
            continue;
        if (batches && bytes + (size_t)(from->at - from->start) > REQUEST_BYTES)
            break;
        records += from->count;
        parts[2 + batches] = seal(from);
        bytes += parts[2 + batches++].iov_len;
    }
    if (bare.requests - bare.answers == IN_FLIGHT)
        await_acknowledgement();
    bare.records_in[bare.requests++ % IN_FLIGHT] = records;
    write_produce(parts, batches);
}

static void append(lane *to, const sample *record, bool keyed, size_t value_len)
{
    if (!to->count)
        to->first_ms = bare.now_ms;
    int64_t delta_ms = bare.now_ms - to->first_ms;
    size_t size = 3 + kt_varlong_size(delta_ms) + kt_varlong_size(to->count) +
                  (keyed ? KEY_LEN : 0) + kt_varlong_size((int64_t)value_len) + value_len;
    uint8_t *at = kt_varlong_write(to->at, (int64_t)size);
    *at++ = 0;
    at = kt_varlong_write(at, delta_ms);
    at = kt_varlong_write(at, to->count++);
    at = kt_varlong_write(at, keyed ? KEY_LEN : -1);
    if (keyed)
        at = mempcpy(at, record->key, KEY_LEN);
    at = kt_varlong_write(at, (int64_t)value_len);
    at = mempcpy(at, record->value, value_len);
    *at++ = 0;
    to->at = at;
}

static void send_records(const job *work, sample *samples, size_t count)
{
    size_t full = bare.batch_size - work->value_len - KEY_LEN - RECORD_OVERHEAD;
    bare.now_ms = kt_epoch_ms();
    for (size_t i = 0; i < count; i++) {
        int32_t partition = bare.sticky;
        if (work->keyed && work->partitions > 1)
            partition = (kt_murmur2(samples[i].key, KEY_LEN) & INT32_MAX) % work->partitions;
        lane *to = &bare.lanes[partition];
        append(to, &samples[i], work->keyed, work->value_len);
        if ((size_t)(to->at - to->start) > full) {
            send_request(partition);
            bare.sticky = (partition + 1) % work->partitions;
        }
    }
}

static int64_t flush(void)
{
    for (int32_t i = 0; i < bare.work->partitions; i++) {
        if (bare.lanes[i].count)
            send_request(i);
    }
    while (bare.answers < bare.requests)
        await_acknowledgement();
    return bare.acknowledged;
}

static void connect_to_loopback(const char *address)
{
    const char *colon = strrchr(address, ':');
    struct sockaddr_in broker = {.sin_family = AF_INET,
                                 .sin_port =
                                     htons(colon ? (uint16_t)strtol(colon + 1, NULL, 10) : 0),
                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int on = 1;
    bare.fd = socket(AF_INET, SOCK_STREAM, 0);
    if (bare.fd < 0 || connect(bare.fd, (struct sockaddr *)&broker, sizeof broker) ||
        setsockopt(bare.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on))
        die("cannot connect to the broker");
}

/* A new Kafka has no ids to give for its first moments. */
static void get_producer_id(void)
{
    uint8_t no_transaction[6] = {0xff, 0xff};
    for (int attempt = 0; attempt < 100; attempt++) {
        struct iovec parts[2] = {[1] = {no_transaction, sizeof no_transaction}};
        write_request(INIT_PRODUCER_ID, 1, parts, 2);
        const uint8_t *answer = read_answer();
        if (!kt_load_be16(answer + 4)) {
            bare.producer_id = (int64_t)kt_load_be64(answer + 6);
            bare.epoch = (int16_t)kt_load_be16(answer + 14);
            return;
        }
        usleep(100000);
    }
    die("the broker gives no producer id");
}

static void open_loop(const job *work)
{
    memset(&bare, 0, sizeof bare);
    bare.work = work;
    bare.acks = strcmp(property("acks"), "all") == 0 ? -1 : 1;
    bare.batch_size = strtoul(property("batch.size"), NULL, 10);
    if (bare.batch_size < KT_BATCH_HEADER_SIZE + work->value_len + KEY_LEN + RECORD_OVERHEAD)
        die("batch.size is less than a record");
    bare.lanes = allocate((size_t)work->partitions, sizeof *bare.lanes);
    /* Without keys one batch fills at a time, so all share memory that stays in the cache. */
    size_t stride = work->keyed ? LANE_PREFIX + bare.batch_size : 0;
    bare.memory = allocate(1, stride * (size_t)work->partitions + LANE_PREFIX + bare.batch_size);
    for (int32_t i = 0; i < work->partitions; i++) {
        bare.lanes[i].start = bare.memory + stride * (size_t)i + LANE_PREFIX;
        bare.lanes[i].at = bare.lanes[i].start + KT_BATCH_HEADER_SIZE;
    }
    connect_to_loopback(work->bootstrap);
    bare.producer_id = KT_NO_PRODUCER_ID;
    bare.epoch = -1;
    if (strcmp(property("enable.idempotence"), "true") == 0)
        get_producer_id();
}

static void close_loop(void)
{
    close(bare.fd);
    free(bare.memory);
    free(bare.lanes);
}

const sender bare_sender = {"bare", open_loop, send_records, NULL, flush, close_loop};
