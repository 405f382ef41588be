/*
 * A partition: its log, its producers' sequences, and the requests that wait on it. All partitions
 * belong to one kt_partitions, which syncs, checkpoints, trims and compacts them in the background.
 * Everything here runs on the event loop.
 */
#pragma once

#include "broker/broker.h"
#include "broker/topics/topic_settings.h"

typedef struct kt_partitions kt_partitions;
typedef struct kt_partition kt_partition;
typedef struct kt_syncer kt_syncer;

/* Once the data folder is locked. Uses the broker's settings, logger, loop and both pools. */
kt_status kt_partitions_open(kt_broker *broker, kt_partitions **out, kt_error *err);

/* Tells long background jobs to give up, and starts no more. Call it before draining workers. */
void kt_partitions_stop(kt_partitions *partitions);

/*
 * Syncs, checkpoints and frees every partition that is still open, then `partitions` (which may be
 * NULL). No request may be parked and no job running. Fails if something could not be made durable.
 */
kt_status kt_partitions_close(kt_partitions *partitions, kt_error *err);

/* For the broker's other logs, which share the descriptor cache and the syncer. */
struct kt_storage *kt_partitions_storage(kt_partitions *partitions);
kt_syncer *kt_partitions_syncer(kt_partitions *partitions);

/*
 * Opens and recovers <data_dir>/<topic>-<index>, or starts an empty log if there is no such folder.
 * `settings` is copied. The partition belongs to `partitions`, which closes it.
 */
kt_status kt_partition_open(kt_partitions *partitions, const char *topic, int32_t index,
                            const kt_topic_settings *settings, kt_partition **out, kt_error *err);

void kt_partition_configure(kt_partition *partition, const kt_topic_settings *settings);

/*
 * Ends the partition, which the catalog must have stopped handing out. Requests that wait on it
 * get UNKNOWN_TOPIC_OR_PARTITION. Its folder is at once renamed to end in "-delete", so the name
 * can be used again, and removed in the background; kt_partitions_open removes such leftovers.
 */
void kt_partition_delete(kt_partition *partition);

int64_t kt_partition_start_offset(const kt_partition *partition);
int64_t kt_partition_end_offset(const kt_partition *partition);
int64_t kt_partition_size_bytes(const kt_partition *partition);
