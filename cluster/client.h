/*
 * One librdkafka handle, and the memory of why its connections failed. Every function but
 * kt_client_close may be called from any thread.
 */
#pragma once

#include "base/topology.h"
#include "cluster/settings.h"

#include <librdkafka/rdkafka.h>

/* How long a check waits for an address that stays silent, so that a tool reports within 5 s. */
#define KT_REACH_TIMEOUT_MS 4000

typedef struct kt_client kt_client;

/* May set events, properties and callbacks; the log callback and the opaque are the client's. */
typedef void kt_client_adjust_fn(rd_kafka_conf_t *conf, void *context);

/*
 * Borrows `settings` until kt_client_close. Looks the brokers up in ZooKeeper if the settings say
 * so, but waits for none of them. `adjust` may be NULL.
 *
 * A producer or consumer must serve the handle's main queue; an admin client need not.
 */
kt_status kt_client_open(const kt_settings *settings, kt_client_adjust_fn *adjust, void *context,
                         kt_client **out, kt_error *err);

/* Accepts NULL. Release queues, topics and events first, and close a consumer first. */
void kt_client_close(kt_client *client);

rd_kafka_t *kt_client_handle(const kt_client *client);

/*
 * Checks that the cluster answers. Gives up as soon as every bootstrap address has failed, and
 * otherwise after KT_REACH_TIMEOUT_MS: KT_EUNREACHABLE or KT_EAUTH.
 */
kt_status kt_client_connect(kt_client *client, kt_error *err);

/*
 * Asks a broker about one topic, or all if `topic` is NULL. `out` is sealed, for the caller to
 * clear; it is left zeroed on failure. A topic's own error is in its `status`. An admin client
 * never creates a topic by asking.
 *
 * KT_EAUTH as soon as TLS or SASL is certain to fail, and KT_EUNREACHABLE after 2 s if only the
 * advertised addresses are at fault. Otherwise it keeps trying for `timeout_ms` (or KT_FOREVER):
 * KT_EUNREACHABLE if no broker was usable, KT_ETIMEOUT if one did not answer.
 */
kt_status kt_client_metadata(kt_client *client, const char *topic, int timeout_ms, kt_topology *out,
                             kt_error *err);
