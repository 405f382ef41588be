/*
 * Changing the catalog. Requests take turns: each plans against the topics as they are, stages its
 * edits, and is answered once those are durable and in force. Until then nobody sees them.
 */
#pragma once

#include "broker/request.h"
#include "broker/topics/catalog.h"
#include "broker/topics/topic_configs.h"

/* Where one item of a response takes its error. Both point into the request's arena. */
typedef struct {
    int16_t *code;
    const char **message;
} kt_verdict;

#define KT_VERDICT(item) ((kt_verdict){&(item)->error_code, &(item)->error_message})

/* Sets the error, and returns false. */
bool kt_refuse(kt_request *request, kt_verdict verdict, int16_t code, const char *format, ...)
    KT_PRINTF(4, 5);

typedef void kt_change_fn(kt_request *request);

/* Calls `plan` in the request's turn, then `answer`, which ends it. Either may be called at once.
 */
void kt_catalog_change(kt_request *request, kt_change_fn *plan, kt_change_fn *answer);

/*
 * For `plan`, at most once a topic. A failure, now or when the edit is written, goes to `verdict`.
 * Names and overrides must have been checked.
 */

/* Returns the topic to be, which lasts until `plan` returns; NULL on failure. */
const kt_topic *kt_stage_create(kt_request *request, const char *name, int32_t partitions,
                                const kt_overrides *overrides, kt_verdict verdict);
void kt_stage_grow(kt_request *request, kt_topic *topic, int32_t partitions, kt_verdict verdict);
void kt_stage_configure(kt_request *request, kt_topic *topic, const kt_overrides *overrides,
                        kt_verdict verdict);
void kt_stage_delete(kt_request *request, kt_topic *topic, kt_verdict verdict);

/* Whether a topic may go from `had` to `wanted` partitions, counting those that are staged. */
bool kt_check_partition_limits(kt_request *request, int32_t had, int32_t wanted,
                               kt_verdict verdict);
