/* How a load_balance group of kt-agent chooses the member that gets the next batch. */
#ifndef KT_SINK_SELECTOR_H
#define KT_SINK_SELECTOR_H

#include <kt/config.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each group has a state of its own, and makes one call on it at a time. */
typedef struct kt_sink_selector {
    size_t size; /* sizeof(kt_sink_selector) */

    /*
     * Optional; a failure ends the agent's start. `config` holds the group's processor.selector.*
     * properties without that prefix. It and the members' names last until close returns.
     */
    kt_status (*configure)(const kt_config *config, const char *const *members, size_t count,
                           void **state, kt_error *err);

    /*
     * The index of an eligible member; there is at least one. Called for each batch, and again
     * without that member if it fails. A choice that finds no events stands until there are some.
     */
    size_t (*choose)(void *state, const bool *eligible, size_t count);

    /* Optional: the member has delivered a batch, or has failed. */
    void (*report)(void *state, size_t member, bool delivered);

    /* Optional; once, unless configure failed. */
    void (*close)(void *state);
} kt_sink_selector;

#ifdef __cplusplus
}
#endif

#endif
