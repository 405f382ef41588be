#include "agent/interceptors/chain.h"

#include "base/error.h"
#include "base/plural.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const kt_interceptor_type *type;
    const kt_component *source;
    kt_component context;
    void *state;
    size_t just_dropped;
    int64_t dropped;
} stage;

struct kt_event_chain {
    const kt_component *source;
    kt_event *saved; /* the events as they came */
    size_t saved_capacity;
    size_t count; /* of open stages */
    stage stages[];
};

static void log_for_stage(void *context, kt_log_level level, const char *message)
{
    const stage *own = context;
    kt_log(&own->source->logger, level, "interceptor %s: %s", own->context.name, message);
}

static kt_status open_stage(stage *own, const kt_flow_interceptor *planned,
                            const kt_component *source, kt_error *err)
{
    *own = (stage){.type = planned->type, .source = source, .context = *source};
    own->context.name = planned->part.name;
    own->context.conf = planned->part.conf;
    own->context.logger.write = log_for_stage;
    own->context.logger.context = own;
    return own->type->open(&own->context, &own->state, err);
}

kt_status kt_event_chain_open(const kt_flow_source *planned, const kt_component *source,
                              kt_event_chain **out, kt_error *err)
{
    *out = NULL;
    kt_event_chain *chain = calloc(1, sizeof *chain + planned->interceptor_count * sizeof(stage));
    if (!chain)
        return kt_fail_nomem(err);
    chain->source = source;
    for (; chain->count < planned->interceptor_count; chain->count++) {
        const kt_flow_interceptor *next = &planned->interceptors[chain->count];
        kt_status rc = open_stage(&chain->stages[chain->count], next, source, err);
        if (rc != KT_OK) {
            kt_event_chain_close(chain);
            return kt_wrap(err, rc, "interceptor %s", next->part.name);
        }
    }
    *out = chain;
    return KT_OK;
}

static kt_status run_stage(stage *own, kt_chunk *chunk, kt_error *err)
{
    size_t before = kt_chunk_count(chunk);
    kt_status rc = before > 0 ? own->type->intercept(own->state, chunk, err) : KT_OK;
    size_t after = kt_chunk_count(chunk);
    own->just_dropped = after < before ? before - after : 0;
    return rc;
}

/* The chunk had room for them before, so adding cannot fail. */
static void restore(kt_chunk *chunk, const kt_event *saved, size_t count)
{
    kt_chunk_truncate(chunk, 0);
    for (size_t i = 0; i < count; i++)
        (void)kt_chunk_add(chunk, saved[i]);
}

kt_status kt_event_chain_run(kt_event_chain *chain, kt_chunk *chunk, kt_error *err)
{
    size_t count = kt_chunk_count(chunk);
    if (!kt_array_reserve(&chain->saved, &chain->saved_capacity, count + 1, sizeof *chain->saved))
        return kt_fail_nomem(err);
    if (count > 0)
        memcpy(chain->saved, kt_chunk_events(chunk), count * sizeof *chain->saved);
    for (stage *own = chain->stages; own < chain->stages + chain->count; own++) {
        kt_status rc = run_stage(own, chunk, err);
        if (rc != KT_OK) {
            restore(chunk, chain->saved, count);
            return kt_wrap(err, rc, "interceptor %s", own->context.name);
        }
    }
    return KT_OK;
}

void kt_event_chain_count(kt_event_chain *chain)
{
    for (stage *own = chain->stages; own < chain->stages + chain->count; own++) {
        if (own->just_dropped == 0)
            continue;
        own->dropped += (int64_t)own->just_dropped;
        kt_count(chain->source->counters, KT_EVENT_FILTERED, (int64_t)own->just_dropped);
    }
}

void kt_event_chain_close(kt_event_chain *chain)
{
    if (!chain)
        return;
    for (stage *own = chain->stages; own < chain->stages + chain->count; own++) {
        if (own->dropped > 0)
            kt_log(&own->context.logger, KT_LOG_INFO, "dropped %" PRId64 " event%s in this run",
                   own->dropped, kt_plural(own->dropped));
        if (own->type->close)
            own->type->close(own->state);
    }
    free(chain->saved);
    free(chain);
}
