/* Finding the topics that a consumer is to read, as they come to exist. */
#pragma once

#include "agent/kafka/client.h"
#include "cluster/consumer.h"
#include "regex/regex.h"

typedef struct {
    const kt_kafka_client_conf *client;
    const kt_settings *settings;
    const char *topics; /* separated by commas */
    kt_regex *pattern;  /* used instead, if not NULL */
} kt_subscription;

/*
 * Adds the wanted topics to the consumer; `first` if it has been given none yet. `missing` gets
 * KT_OK, or says what could not be found.
 */
kt_status kt_subscription_renew(const kt_subscription *subscription, kt_consumer *consumer,
                                bool first, kt_error *missing, kt_error *err);
