/* Running one admin request and waiting for its reply. */
#pragma once

#include "cluster/client.h"

typedef enum {
    KT_ADMIN_TO_CONTROLLER, /* checked to be reachable before the request is sent */
    KT_ADMIN_TO_BROKER,     /* the one in `broker_id` */
    KT_ADMIN_ROUTED         /* wherever librdkafka sends it, such as a group's coordinator */
} kt_admin_route;

typedef struct {
    rd_kafka_admin_op_t operation;
    kt_admin_route route;
    int32_t broker_id;
    int timeout_ms;
    /* Makes the librdkafka call, after setting any further options. */
    void (*send)(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *replies,
                 void *arguments);
    void *arguments;
} kt_admin_request;

/* The caller destroys `*reply`, whose items may each still hold an error. NULL on failure. */
kt_status kt_admin_run(kt_client *client, const kt_admin_request *request, rd_kafka_event_t **reply,
                       kt_error *err);

/* An item's outcome: KT_OK, or its status with the broker's own `text` (which may be NULL). */
kt_status kt_admin_outcome(rd_kafka_resp_err_t code, const char *text, kt_error *err);
