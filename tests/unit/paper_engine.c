#include "tests/unit/paper_engine.h"

#include "base/thread.h"
#include "producer/engine.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

struct paper paper;

typedef struct entry {
    struct entry *next;
    kt_ticket ticket;
} entry;

struct kt_engine {
    kt_engine_host host;
    pthread_t reporter;
    atomic_bool abandoned;
    atomic_bool closing;
    pthread_mutex_t lock;
    entry *head;
    entry **tail;
};

static entry *next_due(kt_engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    entry *due = paper.may_report > 0 || engine->abandoned ? engine->head : NULL;
    if (due && !(engine->head = due->next))
        engine->tail = &engine->head;
    pthread_mutex_unlock(&engine->lock);
    return due;
}

static void *report_all(void *arg)
{
    kt_engine *engine = arg;
    while (!engine->closing) {
        for (entry *due; (due = next_due(engine)); free(due)) {
            paper.may_report--;
            kt_report report = {.status = engine->abandoned ? KT_ECLOSED : KT_OK};
            engine->host.deliver(engine->host.owner, &due->ticket, &report);
            engine->host.settle(engine->host.owner);
        }
        usleep(100);
    }
    return NULL;
}

static kt_status open_engine(const kt_settings *settings, kt_engine_host host, kt_engine **out,
                             kt_error *err)
{
    (void)settings;
    paper = (struct paper){.may_take = LONG_MAX, .may_report = LONG_MAX};
    kt_engine *engine = *out = calloc(1, sizeof *engine);
    engine->host = host;
    engine->tail = &engine->head;
    pthread_mutex_init(&engine->lock, NULL);
    return kt_thread_start(&engine->reporter, "paper", report_all, engine, err);
}

static kt_status describe(kt_engine *engine, const kt_route *route, bool first_time, int timeout_ms,
                          kt_topology *out, kt_error *err)
{
    (void)engine, (void)first_time, (void)timeout_ms;
    *out = (kt_topology){
        .brokers = calloc(1, sizeof *out->brokers),
        .broker_count = 1,
        .topics = calloc(1, sizeof *out->topics),
        .topic_count = 1,
    };
    *out->topics = (kt_topic_info){
        .name = strdup(route->name),
        .partitions = calloc(PAPER_PARTITIONS, sizeof(kt_partition_info)),
        .partition_count = PAPER_PARTITIONS,
    };
    paper.describes++;
    return kt_topology_seal(out, err);
}

static size_t submit(kt_engine *engine, const kt_route *route, const kt_parcel *parcels,
                     size_t count, bool borrow)
{
    (void)borrow;
    pthread_mutex_lock(&engine->lock);
    size_t taken = 0;
    for (; taken < count && paper.may_take > 0; taken++) {
        entry *added = *engine->tail = malloc(sizeof *added);
        *added = (entry){.ticket = parcels[taken].ticket};
        engine->tail = &added->next;
        paper.may_take--;
        paper.taken++;
        paper.by_partition[parcels[taken].record.partition]++;
        paper.by_topic[route->index]++;
    }
    pthread_mutex_unlock(&engine->lock);
    return taken;
}

static void hurry(kt_engine *engine, int timeout_ms)
{
    (void)engine, (void)timeout_ms;
    paper.hurries++;
    usleep(100);
}

static void abandon(kt_engine *engine)
{
    engine->abandoned = true;
}

static void close_engine(kt_engine *engine)
{
    engine->closing = true;
    pthread_join(engine->reporter, NULL);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

#define PAPER_ENGINE                                                                               \
    {                                                                                              \
        .record_overhead = PAPER_OVERHEAD, .open = open_engine, .describe = describe,              \
        .submit = submit, .hurry = hurry, .abandon = abandon, .close = close_engine,               \
    }

const kt_engine_type kt_engine_rdkafka = PAPER_ENGINE;
const kt_engine_type kt_engine_direct = PAPER_ENGINE;
