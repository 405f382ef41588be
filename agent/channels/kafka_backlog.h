/*
 * What the Kafka channel has read and its sinks have not yet committed. Takes end in any order; of
 * each chunk, the journal hears only of the committed events that have no others before them.
 */
#pragma once

#include "agent/channels/channel.h"
#include "agent/kafka/journal.h"

/* For any thread. */
typedef struct {
    pthread_mutex_t lock; /* taken before the journal's */
    TAILQ_HEAD(, kt_parcel) parcels;
    size_t free_events;
    size_t free_bytes;
    size_t taken_events;
    size_t largest_take; /* that has been asked for */
    bool winding_down;
} kt_backlog;

void kt_backlog_init(kt_backlog *backlog);
void kt_backlog_free(kt_backlog *backlog); /* an empty one */

/* With no take open: abandons every chunk. */
void kt_backlog_clear(kt_backlog *backlog);

bool kt_backlog_has_room(kt_backlog *backlog);

/* Takes over the caller's hold. Without memory it abandons the chunk, which is then read again. */
void kt_backlog_add(kt_backlog *backlog, kt_chunk *chunk, kt_journal_entry *entry);

/* As a channel's calls. */
kt_status kt_backlog_take(kt_backlog *backlog, size_t most, kt_take *take, kt_error *err);
void kt_backlog_commit(kt_backlog *backlog, const kt_take *take);
void kt_backlog_rollback(kt_backlog *backlog, const kt_take *take);
void kt_backlog_wind_down(kt_backlog *backlog);
int64_t kt_backlog_size(kt_backlog *backlog);
