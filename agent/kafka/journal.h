/*
 * The chunks that have been read from Kafka and are not yet safe, oldest first. They become safe in
 * any order, but the consumer hears only of those that have nothing unsafe before them.
 */
#pragma once

#include "agent/bell.h"
#include "agent/event.h"
#include "cluster/consumer.h"

#include <pthread.h>
#include <sys/queue.h>

/* One chunk's entry. It lasts at least until the chunk has settled. */
typedef struct kt_journal_entry kt_journal_entry;

/* For the consumer's thread, but for kt_journal_progress and the settling of chunks. */
typedef struct {
    pthread_mutex_t lock;
    kt_bell *changed;
    STAILQ_HEAD(, kt_journal_entry) entries;
    size_t count;
    bool blocked; /* by an abandoned chunk, until kt_journal_void */
} kt_journal;

void kt_journal_init(kt_journal *journal, kt_bell *changed);

/* Once every chunk has settled. */
void kt_journal_free(kt_journal *journal);

/* For a chunk being built, which has one event for each record. NULL when out of memory. */
kt_journal_entry *kt_journal_add(kt_journal *journal, const kt_consumed_batch *batch,
                                 kt_chunk *chunk);

/* By a holder of the chunk: its first `count` events are safe, whatever becomes of the others. */
void kt_journal_progress(kt_journal_entry *entry, size_t count);

/* Tells the consumer what has become safe. False if nothing has. */
bool kt_journal_settle(kt_journal *journal, kt_consumer *consumer);

/* The consumer is closing, and its successor will read again what has not been committed. */
void kt_journal_void(kt_journal *journal);
