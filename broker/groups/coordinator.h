/* The group coordinator as the rest of the broker sees it. Loop thread only. */
#pragma once

#include <kt/common.h>

typedef struct kt_broker kt_broker;
typedef struct kt_coordinator kt_coordinator;

/* Loads the committed offsets. The broker's topic catalog and partitions must be open. */
kt_status kt_coordinator_open(kt_broker *broker, kt_coordinator **out, kt_error *err);

/*
 * Call once the connections are closed and the workers have stopped. Fails if the offsets could not
 * be made durable; it is freed either way. Accepts NULL.
 */
kt_status kt_coordinator_close(kt_coordinator *coordinator, kt_error *err);

/*
 * Forgets every group's offsets in a topic. Offsets are stored with their topic's id, so a crash
 * before this call cannot hand them to a later topic of the same name.
 */
void kt_coordinator_topic_deleted(kt_coordinator *coordinator, const char *topic);
