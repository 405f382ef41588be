/* The Kafka channel's puts: each is a flight, as in the Kafka sink, and waits for its landing. */
#pragma once

#include "agent/sinks/kafka_flight.h"

typedef struct kt_kafka_writer kt_kafka_writer;

/* The arguments outlive it. It connects at the first put. */
kt_status kt_kafka_writer_open(const kt_component *context, const kt_kafka_client_conf *client,
                               const kt_record_rules *rules, const kt_letters_conf *letters,
                               kt_kafka_writer **out, kt_error *err);

/* Any thread. KT_OK once each event is in Kafka or a dead letter; after a failure some may be. */
kt_status kt_kafka_writer_put(kt_kafka_writer *writer, kt_slice slice, kt_error *err);

void kt_kafka_writer_close(kt_kafka_writer *writer); /* accepts NULL */
