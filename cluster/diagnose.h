/* Finding out why a cluster does not serve a client, in words that name the cause and remedy. */
#pragma once

#include "cluster/client.h"
#include "cluster/undelivered.h"

kt_status kt_status_from_rdkafka(rd_kafka_resp_err_t code);

/*
 * Fills `err` for a failed librdkafka call and returns its status. A timeout or transport error
 * is replaced by the remembered connection failure behind it, if any. Never blocks.
 */
kt_status kt_client_fail(kt_client *client, rd_kafka_resp_err_t code, kt_error *err);

/*
 * Checks that the leader of `partition`, or of KT_ALL_PARTITIONS, can be reached at the address
 * that it advertises; partitions without a leader and absent topics pass. `topology` is from
 * kt_client_metadata. It sends no request: it only opens the connections, which stay open.
 * KT_EUNREACHABLE or KT_EAUTH, early if the address refuses.
 */
kt_status kt_client_check_leaders(kt_client *client, const kt_topology *topology, const char *topic,
                                  int32_t partition, int timeout_ms, kt_error *err);

/* The same for the broker that takes admin requests, whose id is stored in `id`. */
kt_status kt_client_check_controller(kt_client *client, int timeout_ms, int32_t *id, kt_error *err);

/*
 * Works out why records for `partition` timed out or found too few replicas: the cluster is lost,
 * the topic is gone, there is no leader, it cannot be reached, or the ISR is below its minimum.
 * For KT_ALL_PARTITIONS it names the worst off.
 * KT_OK if it finds no cause. With a timeout of 0 it uses only remembered failures.
 */
kt_status kt_client_explain_undelivered(kt_client *client, const char *topic, int32_t partition,
                                        int timeout_ms, kt_error *err);
