/*
 * The fault campaign's load: three threads send numbered records through one producer.
 *
 *   numbered_load NAME RATE TOPIC OTHER_TOPIC [PROPERTY=VALUE]...
 *
 * Each thread is a stream of RATE records a second:
 *   0  single keyed sends to TOPIC
 *   1  batch sends to TOPIC that copy nothing, to as many partitions as stdin's last line says
 *   2  single keyed sends to OTHER_TOPIC
 *
 * It prints "STREAM NUMBER STATUS OUTCOME PARTITION OFFSET FAILURES MESSAGE" for each report and
 * each refused send; FAILURES counts the records that were reported failed since this one was sent.
 * When stdin ends it closes the producer and prints "sent COUNT COUNT COUNT".
 * tests/support/campaign/oracle.py knows the keys and values.
 */
#include "driver.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    STREAMS = 3,
    BATCH_STREAM = 1,
    BURSTS_PER_SECOND = 20,
    KEYS = 64,
    LONGEST_NAME = 32,
    MOST_REPEATS = 8,
};

typedef struct {
    kt_producer *producer;
    const char *name;
    size_t burst;
    atomic_int partitions;
    atomic_size_t failures;
    atomic_bool stopping;
} load;

typedef struct {
    load *load;
    const char *topic;
    int index;
    size_t sent;
    pthread_t thread;
} stream;

/* What a record points to. It is the record's tag, and is freed by its report. */
typedef struct {
    size_t number;
    size_t earlier_failures;
    char key[16];
    char value[MOST_REPEATS * (LONGEST_NAME + 32)];
} content;

static kt_record next_record(stream *from)
{
    content *made = malloc(sizeof *made);
    require(made != NULL, "out of memory");
    made->number = from->sent++;
    made->earlier_failures = from->load->failures;
    snprintf(made->key, sizeof made->key, "key-%zu", made->number % KEYS);
    size_t len = 0;
    for (size_t i = 0; i <= made->number % MOST_REPEATS; i++)
        len += (size_t)snprintf(made->value + len, sizeof made->value - len, "%s/%d/%zu;",
                                from->load->name, from->index, made->number);
    return (kt_record){
        .topic = from->topic, .key = kt_text(made->key), .value = {made->value, len}, .tag = made};
}

static void print_line(const stream *from, const kt_report *report)
{
    static const char *const outcomes[] = {"NOT_WRITTEN", "MAYBE_WRITTEN", "WRITTEN"};
    content *made = report->tag;
    printf("%d %zu %s %s %d %" PRId64 " %zu %s\n", from->index, made->number,
           kt_status_name(report->status), outcomes[report->outcome], report->partition,
           report->offset, from->load->failures - made->earlier_failures, report->message);
    free(made);
}

static void print_report(void *context, const kt_report *report)
{
    const stream *from = context;
    print_line(from, report);
    if (report->status != KT_OK)
        from->load->failures++;
}

static void print_refusal(stream *from, const kt_record *record, const kt_error *err)
{
    print_line(from, &(kt_report){.status = err->code,
                                  .outcome = KT_NOT_WRITTEN,
                                  .message = err->message,
                                  .partition = -1,
                                  .offset = -1,
                                  .tag = record->tag});
}

/* A refusal ends the burst, because each may take max.block.ms. */
static void send_singly(stream *from)
{
    for (size_t i = 0; i < from->load->burst; i++) {
        kt_record record = next_record(from);
        kt_error err;
        if (kt_producer_send(from->load->producer, &record, sizeof record, print_report, from,
                             &err) != KT_OK) {
            print_refusal(from, &record, &err);
            return;
        }
    }
}

static void send_as_batch(stream *from)
{
    size_t count = from->load->burst;
    kt_record *records = calloc(count, sizeof *records);
    require(records != NULL, "out of memory");
    for (size_t i = 0; i < count; i++) {
        records[i] = next_record(from);
        records[i].partition = (int32_t)(from->sent % (size_t)from->load->partitions);
        records[i].flags = KT_RECORD_PARTITION;
    }
    kt_error err;
    size_t accepted;
    kt_producer_send_batch(from->load->producer, records, count, sizeof *records, KT_SEND_NO_COPY,
                           print_report, from, &accepted, &err);
    for (size_t i = accepted; i < count; i++)
        print_refusal(from, &records[i], &err);
    free(records);
}

static void *run_stream(void *arg)
{
    stream *self = arg;
    while (!self->load->stopping) {
        if (self->index == BATCH_STREAM)
            send_as_batch(self);
        else
            send_singly(self);
        fflush(stdout);
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / BURSTS_PER_SECOND}, NULL);
    }
    return NULL;
}

static int parse_count(const char *text)
{
    long count = strtol(text, NULL, 10);
    require(count > 0 && count <= INT32_MAX, "expected a positive number");
    return (int)count;
}

int main(int argc, char **argv)
{
    require(argc >= 5 && strlen(argv[1]) <= LONGEST_NAME,
            "usage: numbered_load NAME RATE TOPIC OTHER_TOPIC [PROPERTY=VALUE]...");
    load shared = {
        .producer = open_producer(argv[1], KT_LOG_DEBUG, argv + 5),
        .name = argv[1],
        .burst = ((size_t)parse_count(argv[2]) + BURSTS_PER_SECOND - 1) / BURSTS_PER_SECOND,
        .partitions = 1,
    };
    stream streams[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        streams[i] =
            (stream){.load = &shared, .topic = argv[i <= BATCH_STREAM ? 3 : 4], .index = i};
        require(pthread_create(&streams[i].thread, NULL, run_stream, &streams[i]) == 0,
                "cannot start a thread");
    }
    for (char line[32]; fgets(line, sizeof line, stdin);)
        shared.partitions = parse_count(line);
    shared.stopping = true;
    for (int i = 0; i < STREAMS; i++)
        pthread_join(streams[i].thread, NULL);
    kt_producer_free(shared.producer);
    printf("sent %zu %zu %zu\n", streams[0].sent, streams[1].sent, streams[2].sent);
    return 0;
}
