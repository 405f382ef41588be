#include "broker/partition/producer_ids.h"

#include "base/clock.h"
#include "base/error.h"
#include "broker/settings.h"
#include "protocol/reader.h"
#include "protocol/writer.h"
#include "storage/state_file.h"

#include <stdio.h>
#include <stdlib.h>

#define BLOCK 1000

static const kt_state_format format = {.magic = "KTPI", .version = 1, .name = "producer id file"};

struct kt_producer_ids {
    kt_job job;
    kt_broker *broker;
    kt_fs *fs;
    char *path;
    int64_t next;
    int64_t limit; /* ids below it are reserved on disk */
    TAILQ_HEAD(, kt_id_waiter) waiters;

    bool reserving; /* the members below are the worker's */
    int64_t new_limit;
    kt_status status;
    kt_error error;
};

static void store_limit(kt_job *job)
{
    kt_producer_ids *ids = (kt_producer_ids *)job;
    kt_writer body = {0};
    kt_write_i64(&body, ids->new_limit);
    ids->status = kt_writer_check(&body, &ids->error);
    if (ids->status == KT_OK)
        ids->status = kt_state_write(ids->fs, ids->path, &format, body.data, body.len, &ids->error);
    kt_writer_free(&body);
}

static void reserve(kt_producer_ids *ids)
{
    if (ids->reserving)
        return;
    ids->reserving = true;
    ids->new_limit = ids->limit + BLOCK;
    kt_workers_submit(ids->broker->syncers, &ids->job);
}

static void on_limit_stored(kt_job *job)
{
    kt_producer_ids *ids = (kt_producer_ids *)job;
    ids->reserving = false;
    bool stored = ids->status == KT_OK;
    if (stored)
        ids->limit = ids->new_limit;
    else
        kt_log(ids->broker->logger, KT_LOG_ERROR, "cannot reserve producer ids: %s",
               ids->error.message);

    for (kt_id_waiter *waiter; (waiter = TAILQ_FIRST(&ids->waiters));) {
        if (stored && ids->next == ids->limit) {
            reserve(ids);
            return;
        }
        TAILQ_REMOVE(&ids->waiters, waiter, link);
        waiter->done(waiter, stored ? ids->next++ : -1);
    }
}

/*
 * Without a record, ids start from the clock, at a thousand a millisecond. So they are new even
 * to a producer that outlived the removal of the data folder.
 */
static kt_status load_limit(kt_producer_ids *ids, kt_error *err)
{
    kt_buffer body = {0};
    uint32_t version = 0;
    kt_error why;
    kt_status rc = kt_state_read(ids->fs, ids->path, &format, &body, &version, &why);
    kt_reader in = kt_reader_of(body.data, body.len);
    ids->limit = kt_read_i64(&in, "limit");
    if (rc != KT_OK || in.failed || ids->limit < 0 || ids->limit > INT64_MAX / 2)
        ids->limit = kt_epoch_ms() * 1000;
    ids->next = ids->limit;
    kt_buffer_free(&body);

    if (rc == KT_ECORRUPT)
        kt_log(ids->broker->logger, KT_LOG_WARNING, "%s; skipping ahead to unused ids",
               why.message);
    else if (rc != KT_OK)
        return kt_fail(err, rc, "%s", why.message);
    return KT_OK;
}

kt_status kt_producer_ids_open(kt_broker *broker, kt_fs *fs, kt_producer_ids **out, kt_error *err)
{
    *out = NULL;
    kt_producer_ids *ids = calloc(1, sizeof *ids);
    if (!ids || asprintf(&ids->path, "%s/producer-ids", broker->settings->data_dir) < 0) {
        free(ids);
        return kt_fail_nomem(err);
    }
    ids->job = (kt_job){.run = store_limit, .finish = on_limit_stored};
    ids->broker = broker;
    ids->fs = fs;
    TAILQ_INIT(&ids->waiters);
    kt_status rc = load_limit(ids, err);
    if (rc == KT_OK)
        *out = ids;
    else
        kt_producer_ids_close(ids);
    return rc;
}

void kt_producer_ids_close(kt_producer_ids *ids)
{
    if (ids)
        free(ids->path);
    free(ids);
}

int64_t kt_producer_ids_take(kt_producer_ids *ids, kt_id_waiter *waiter)
{
    if (ids->next < ids->limit)
        return ids->next++;
    TAILQ_INSERT_TAIL(&ids->waiters, waiter, link);
    reserve(ids);
    return -1;
}

void kt_producer_ids_cancel(kt_producer_ids *ids, kt_id_waiter *waiter)
{
    TAILQ_REMOVE(&ids->waiters, waiter, link);
}
