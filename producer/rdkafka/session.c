#include "producer/rdkafka/session.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct kt_slab {
    kt_slab *next;
    kt_session_slot slots[1024];
};

/* Both values were accepted once already, or lie below one that was. */
static void set_number(rd_kafka_conf_t *conf, const char *name, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    rd_kafka_conf_set(conf, name, text, NULL, 0);
}

static void adjust_conf(rd_kafka_conf_t *conf, void *context)
{
    const kt_session *session = context;
    /* With reports as events, rd_kafka_flush only waits and never runs callbacks. */
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_ERROR);
    if (session->options.linger_ms < session->settings->producer.linger_ms)
        set_number(conf, "linger.ms", session->options.linger_ms);
    if (session->options.batch_size < session->settings->producer.batch_size)
        set_number(conf, "batch.size", session->options.batch_size);
}

kt_status kt_session_open(const kt_settings *settings, const kt_session_options *options,
                          kt_session **out, kt_error *err)
{
    *out = NULL;
    kt_session *session = calloc(1, sizeof *session);
    if (!session)
        return kt_fail_nomem(err);
    session->references = 1;
    session->settings = settings;
    session->options = *options;
    kt_status rc = kt_client_open(settings, adjust_conf, session, &session->client, err);
    if (rc != KT_OK) {
        free(session);
        return rc;
    }
    rd_kafka_t *handle = kt_client_handle(session->client);
    session->events = rd_kafka_queue_get_main(handle);
    rd_kafka_queue_cb_event_enable(session->events, options->wake, options->wake_context);
    /* An event that came before the callback was set would mask all later ones. */
    options->wake(handle, options->wake_context);
    *out = session;
    return KT_OK;
}

void kt_session_close(kt_session *session)
{
    rd_kafka_queue_cb_event_enable(session->events, NULL, NULL);
    rd_kafka_queue_destroy(session->events);
    for (size_t i = 0; i < session->topic_count; i++) {
        if (session->topics[i].handle)
            rd_kafka_topic_destroy(session->topics[i].handle);
        free(session->topics[i].lanes);
    }
    kt_client_close(session->client);
    while (session->slabs) {
        kt_slab *slab = session->slabs;
        session->slabs = slab->next;
        free(slab);
    }
    free(session->topics);
    free(session->lane_heads);
    free(session);
}

bool kt_session_broken(const kt_session *session)
{
    char reason[1];
    return rd_kafka_fatal_error(kt_client_handle(session->client), reason, sizeof reason) !=
           RD_KAFKA_RESP_ERR_NO_ERROR;
}

kt_session_slot *kt_session_take_slot(kt_session *session)
{
    if (!session->free_slots) {
        kt_slab *slab = malloc(sizeof *slab);
        if (!slab)
            return NULL;
        slab->next = session->slabs;
        session->slabs = slab;
        for (size_t i = KT_COUNT(slab->slots); i-- > 0;)
            kt_session_return_slot(session, &slab->slots[i]);
    }
    kt_session_slot *slot = session->free_slots;
    session->free_slots = slot->next_free;
    return slot;
}
