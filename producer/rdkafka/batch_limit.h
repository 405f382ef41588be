/*
 * Java splits a batch that the broker finds too large; librdkafka fails every record in it. With
 * our large default batch.size that would fail small records, so the engine asks beforehand.
 */
#pragma once

#include "cluster/client.h"

/* batch.size, or the topic's max.message.bytes if that is lower and the leader will tell. */
int64_t kt_batch_limit(kt_client *client, const kt_settings *settings, const kt_topology *topology,
                       const char *topic);
