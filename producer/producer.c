/* A producer's life: open, flush, close. */
#include "producer/producer.h"

#include "base/config.h"
#include "base/error.h"
#include "producer/state.h"

#include <inttypes.h>
#include <stdlib.h>

/* How long a flush may overshoot when later records keep the engine busy. */
enum {
    HURRY_SLICE_MS = 10
};

static kt_status open_parts(kt_producer *producer, kt_error *err)
{
    const kt_settings *settings = producer->settings;
    kt_status rc = kt_chooser_open(producer->config, settings->producer.partitioner_class,
                                   settings->producer.partitioner_ignore_keys,
                                   settings->producer.batch_size, &producer->chooser, err);
    if (rc == KT_OK)
        rc = kt_chain_open(producer->config, settings->producer.interceptor_classes,
                           &producer->chain, err);
    if (rc == KT_OK) {
        producer->custom_partitioner = !kt_chooser_is_builtin(producer->chooser);
        producer->plain = !producer->custom_partitioner && !producer->chain;
        producer->scale = kt_intake_scale(settings, producer->engine_type);
        rc = kt_settings_check_unread(settings, producer->config, err);
    }
    if (rc == KT_OK)
        rc = producer->engine_type->open(settings, kt_producer_host(producer), &producer->engine,
                                         err);
    producer->ledger.make_room = producer->engine_type->make_room;
    producer->ledger.engine = producer->engine;
    if (rc == KT_OK)
        rc = kt_topics_start(&producer->topics, producer->engine_type, producer->engine, err);
    return rc;
}

kt_status kt_producer_open(const kt_config *config, kt_producer **out, kt_error *err)
{
    if (out)
        *out = NULL;
    if (!config || !out)
        return kt_fail(err, KT_EINVAL,
                       "kt_producer_open needs a config and a place for the result");
    kt_producer *producer = calloc(1, sizeof *producer);
    if (!producer)
        return kt_fail_nomem(err);
    producer->config = kt_config_copy(config);
    producer->seats = kt_seats_new();
    kt_status rc =
        producer->config && producer->seats
            ? kt_settings_resolve(producer->config, KT_ROLE_PRODUCER, &producer->settings, err)
            : kt_fail_nomem(err);
    if (rc != KT_OK) {
        free(producer->seats);
        kt_config_free(producer->config);
        free(producer);
        return rc;
    }

    bool direct = producer->settings->producer.engine == KT_ENGINE_DIRECT;
    producer->engine_type = direct ? &kt_engine_direct : &kt_engine_rdkafka;
    kt_gate_init(&producer->gate);
    kt_topics_init(&producer->topics, producer->settings, producer->seats);
    kt_ledger_init(&producer->ledger, (uint64_t)producer->settings->producer.buffer_memory,
                   producer->seats);
    pthread_rwlock_init(&producer->teardown_lock, NULL);
    if ((rc = open_parts(producer, err)) == KT_OK)
        *out = producer;
    else
        kt_producer_free(producer);
    return rc;
}

const kt_settings *kt_producer_resolved_settings(const kt_producer *producer)
{
    return producer->settings;
}

kt_status kt_producer_connect(kt_producer *producer, kt_error *err)
{
    kt_status rc = kt_gate_enter(&producer->gate, err);
    if (rc != KT_OK)
        return rc;
    rc = producer->engine_type->connect(producer->engine, err);
    kt_gate_leave(&producer->gate);
    return rc;
}

kt_status kt_producer_explain_stall(kt_producer *producer, const char *topic, int timeout_ms,
                                    kt_error *err)
{
    kt_status rc = kt_gate_enter(&producer->gate, err);
    if (rc != KT_OK)
        return rc;
    rc = producer->engine_type->explain_stall(producer->engine, topic, timeout_ms, err);
    kt_gate_leave(&producer->gate);
    return rc;
}

kt_status kt_producer_await_topic(kt_producer *producer, const char *topic, int64_t timeout_ms,
                                  int32_t *partition_count, kt_error *err)
{
    kt_status rc = kt_gate_enter(&producer->gate, err);
    if (rc != KT_OK)
        return rc;
    kt_patience patience = {.timeout_ms = timeout_ms, .deadline = kt_deadline(timeout_ms)};
    rc = kt_topics_await(&producer->topics, topic, &patience, partition_count, err);
    if (rc == KT_OK)
        rc = producer->engine_type->check_leaders(producer->engine, topic,
                                                  kt_time_left(patience.deadline, INT32_MAX), err);
    kt_gate_leave(&producer->gate);
    return rc;
}

/* The caller keeps the engine alive: it is inside the gate, or holds the teardown lock. */
static bool drain(kt_producer *producer, uint64_t mark, int64_t deadline)
{
    while (!kt_ledger_await(&producer->ledger, mark, 0)) {
        int slice = kt_time_left(deadline, HURRY_SLICE_MS);
        if (!slice)
            return false;
        producer->engine_type->hurry(producer->engine, slice);
    }
    return true;
}

kt_status kt_producer_flush(kt_producer *producer, int64_t timeout_ms, kt_error *err)
{
    if (!producer)
        return kt_fail(err, KT_EINVAL, "kt_producer_flush needs a producer");
    if (kt_in_callback(producer))
        return kt_fail(err, KT_ESTATE, "a flush inside a callback would wait for ever");
    kt_status rc = kt_gate_check_process(&producer->gate, err);
    if (rc != KT_OK)
        return rc;

    int64_t deadline = kt_deadline(timeout_ms);
    uint64_t mark = kt_ledger_mark(&producer->ledger);
    bool drained;
    if (kt_gate_enter(&producer->gate, NULL) == KT_OK) {
        drained = drain(producer, mark, deadline);
        kt_gate_leave(&producer->gate);
    } else { /* a close is already hurrying the engine */
        drained = kt_ledger_await(&producer->ledger, mark, deadline);
    }
    if (drained)
        return KT_OK;
    return kt_fail(err, KT_ETIMEOUT,
                   "records were still unreported after a flush of %" PRId64 " ms", timeout_ms);
}

static void refuse_sends(kt_producer *producer)
{
    kt_gate_shut(&producer->gate);
    kt_ledger_close(&producer->ledger);
    kt_topics_close(&producer->topics);
}

/*
 * Gives up on what is left at the deadline. It only shares the teardown lock, so that a close with
 * a short deadline can cut short another without one.
 */
static void finish_records(kt_producer *producer, int64_t deadline)
{
    pthread_rwlock_rdlock(&producer->teardown_lock);
    uint64_t mark = kt_ledger_mark(&producer->ledger);
    if (!drain(producer, mark, deadline)) {
        producer->engine_type->abandon(producer->engine);
        kt_ledger_await(&producer->ledger, mark, KT_NEVER);
    }
    if (producer->engine && producer->engine_type->interrupt)
        producer->engine_type->interrupt(producer->engine);
    pthread_rwlock_unlock(&producer->teardown_lock);
}

static void close_parts(kt_producer *producer)
{
    kt_gate_await_empty(&producer->gate);
    pthread_rwlock_wrlock(&producer->teardown_lock);
    kt_topics_join(&producer->topics);
    if (producer->engine)
        producer->engine_type->close(producer->engine);
    producer->engine = NULL;

    const kt_producer *outer = kt_mark_callback(producer);
    kt_chain_close(producer->chain);
    kt_chooser_close(producer->chooser);
    kt_mark_callback(outer);
    producer->chain = NULL;
    producer->chooser = NULL;
    pthread_rwlock_unlock(&producer->teardown_lock);
}

kt_status kt_producer_close(kt_producer *producer, int64_t timeout_ms, kt_error *err)
{
    if (!producer)
        return kt_fail(err, KT_EINVAL, "kt_producer_close needs a producer");
    kt_status rc = kt_gate_check_process(&producer->gate, err);
    if (rc != KT_OK)
        return rc;
    refuse_sends(producer);
    if (kt_in_callback(producer)) {
        if (producer->engine)
            producer->engine_type->abandon(producer->engine);
        return KT_OK;
    }
    finish_records(producer, kt_deadline(timeout_ms));
    close_parts(producer);
    if (!atomic_load(&producer->gave_up))
        return KT_OK;
    return kt_fail(err, KT_ETIMEOUT,
                   "close reached its deadline with records unacknowledged; see their reports");
}

void kt_producer_free(kt_producer *producer)
{
    if (!producer || kt_producer_close(producer, KT_FOREVER, NULL) == KT_ESTATE)
        return;
    if (kt_in_callback(producer)) {
        kt_config_log(
            producer->config, KT_LOG_ERROR,
            "kt_producer_free inside a callback only closes; free it from another thread");
        return;
    }
    pthread_rwlock_destroy(&producer->teardown_lock);
    kt_ledger_destroy(&producer->ledger);
    kt_topics_destroy(&producer->topics);
    kt_gate_destroy(&producer->gate);
    free(producer->seats);
    kt_settings_free(producer->settings);
    kt_config_free(producer->config);
    free(producer);
}
