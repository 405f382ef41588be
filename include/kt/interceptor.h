/* Interceptors, with the contract of Java's ProducerInterceptor. */
#ifndef KT_INTERCEPTOR_H
#define KT_INTERCEPTOR_H

#include <kt/config.h>
#include <kt/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The record that on_send may edit. Setters copy into memory that the library owns. */
typedef struct kt_draft kt_draft;

/* The record as it stands. What it points to stays valid until on_send returns, edited or not. */
KT_API const kt_record *kt_draft_record(const kt_draft *draft);

KT_API kt_status kt_draft_set_topic(kt_draft *draft, const char *topic);
/* -1 leaves the choice to the partitioner. */
KT_API kt_status kt_draft_set_partition(kt_draft *draft, int32_t partition);
/* -1 means the time of sending. */
KT_API kt_status kt_draft_set_timestamp(kt_draft *draft, int64_t timestamp_ms);
KT_API kt_status kt_draft_set_key(kt_draft *draft, kt_bytes key);
KT_API kt_status kt_draft_set_value(kt_draft *draft, kt_bytes value);
/* Appends, even if the name is there already. */
KT_API kt_status kt_draft_add_header(kt_draft *draft, const char *name, kt_bytes value);
/* Removes every header of that name. */
KT_API kt_status kt_draft_remove_headers(kt_draft *draft, const char *name);

/* Every function is optional. Each is called in the order of interceptor.classes. */
typedef struct kt_interceptor {
    size_t size;   /* sizeof(kt_interceptor) */
    void *context; /* passed to configure; without configure it is the state */

    /* Once a producer. `config` holds every property, and lives until close returns. */
    kt_status (*configure)(void *context, const kt_config *config, void **state, kt_error *err);

    /*
     * Before partitioning, on the sending threads, several at once. A failure is logged and its
     * edits are undone; it does not stop the record.
     */
    kt_status (*on_send)(void *state, kt_draft *draft, kt_error *err);

    /*
     * Once for each record that on_send saw: on the report thread before the caller's callback, or
     * on the sending thread when the send is refused.
     */
    void (*on_acknowledgement)(void *state, const kt_report *report);

    /* Once, after the last report, unless configure failed. */
    void (*close)(void *state);
} kt_interceptor;

/* Makes `name` a value of interceptor.classes in this config. Copies the name and the struct. */
KT_API kt_status kt_config_register_interceptor(kt_config *config, const char *name,
                                                const kt_interceptor *interceptor, kt_error *err);

#ifdef __cplusplus
}
#endif

#endif
