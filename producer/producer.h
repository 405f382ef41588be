/* What kt's own commands may ask of a producer beyond the public API. */
#pragma once

#include "cluster/settings.h"

#include <kt/producer.h>

/* The resolved properties, valid until kt_producer_free. */
const kt_settings *kt_producer_resolved_settings(const kt_producer *producer);

/* Checks that the cluster answers. Unlike a send, it gives up once every address has refused. */
kt_status kt_producer_connect(kt_producer *producer, kt_error *err);

/* Fails with whatever would keep the topic's records from being acknowledged; else KT_OK. */
kt_status kt_producer_explain_stall(kt_producer *producer, const char *topic, int timeout_ms,
                                    kt_error *err);

/*
 * Waits for the topic's metadata as a first send would, then checks that its leaders can be
 * reached, all within the timeout. `partition_count` is optional.
 */
kt_status kt_producer_await_topic(kt_producer *producer, const char *topic, int64_t timeout_ms,
                                  int32_t *partition_count, kt_error *err);
