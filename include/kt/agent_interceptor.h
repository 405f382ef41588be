/* How kt-agent rewrites, drops or splits a source's events before they reach its channels. */
#ifndef KT_AGENT_INTERCEPTOR_H
#define KT_AGENT_INTERCEPTOR_H

#include <kt/config.h>
#include <kt/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Neither is NUL-terminated. This struct will never grow, as it is used in arrays. */
typedef struct kt_agent_header {
    kt_bytes name;
    kt_bytes value;
} kt_agent_header;

/* An event has no nulls: the agent gives none, and takes {NULL, 0} for empty. */
typedef struct kt_agent_event {
    size_t size; /* sizeof(kt_agent_event), as whoever filled it in compiled it */
    kt_bytes body;
    const kt_agent_header *headers;
    size_t header_count;
} kt_agent_event;

/* Owned by the agent, which may append members. Valid during the call that is given it. */
typedef struct kt_agent_output {
    size_t size;

    /*
     * Passes an event on, copying what it must. Of headers with one name, the last counts. Once it
     * has failed, the call to intercept counts as failed, whatever that returns.
     */
    kt_status (*emit)(struct kt_agent_output *output, const kt_agent_event *event);
} kt_agent_output;

/*
 * Each use in the configuration has a state of its own, and makes one call on it at a time. Several
 * states may be in use at once, on different threads.
 */
typedef struct kt_agent_interceptor {
    size_t size; /* sizeof(kt_agent_interceptor) */

    /*
     * Optional; a failure keeps the source from starting. `config` holds the properties under
     * interceptors.NAME. without that prefix, but for `type`. It lasts until close returns.
     */
    kt_status (*configure)(const kt_config *config, void **state, kt_error *err);

    /*
     * Emits what takes the event's place: itself, another, several, or nothing to drop it. The
     * event is read-only, and lasts until the call returns. It may come again if its batch is
     * retried. On failure what was emitted is discarded, and kt.onFailure decides the event's fate.
     */
    kt_status (*intercept)(void *state, const kt_agent_event *event, kt_agent_output *output,
                           kt_error *err);

    /* Optional; once, unless configure failed. */
    void (*close)(void *state);
} kt_agent_interceptor;

#ifdef __cplusplus
}
#endif

#endif
