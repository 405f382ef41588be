#include "agent/kafka/journal.h"

#include <stdlib.h>

struct kt_journal_entry {
    STAILQ_ENTRY(kt_journal_entry) link;
    kt_journal *journal;
    size_t count;
    size_t safe; /* under the lock, as is the next */
    bool settled;
    size_t told; /* of the safe records, how many the consumer knows of */
    size_t next_run;
    kt_consumed_run runs[]; /* shortened as they are told */
};

void kt_journal_init(kt_journal *journal, kt_bell *changed)
{
    *journal = (kt_journal){.changed = changed};
    pthread_mutex_init(&journal->lock, NULL);
    STAILQ_INIT(&journal->entries);
}

static void drop_oldest(kt_journal *journal)
{
    kt_journal_entry *entry = STAILQ_FIRST(&journal->entries);
    STAILQ_REMOVE_HEAD(&journal->entries, link);
    journal->count--;
    free(entry);
}

void kt_journal_free(kt_journal *journal)
{
    pthread_mutex_lock(&journal->lock); /* the last to settle may still be ringing */
    while (journal->count > 0)
        drop_oldest(journal);
    pthread_mutex_unlock(&journal->lock);
    pthread_mutex_destroy(&journal->lock);
}

static void on_settled(void *context, bool safe)
{
    kt_journal_entry *entry = context;
    kt_journal *journal = entry->journal;
    pthread_mutex_lock(&journal->lock);
    entry->settled = true;
    if (safe)
        entry->safe = entry->count;
    kt_bell_ring(journal->changed);
    pthread_mutex_unlock(&journal->lock);
}

void kt_journal_progress(kt_journal_entry *entry, size_t count)
{
    kt_journal *journal = entry->journal;
    pthread_mutex_lock(&journal->lock);
    entry->safe = count;
    kt_bell_ring(journal->changed);
    pthread_mutex_unlock(&journal->lock);
}

static bool begins_run(const kt_consumed_batch *batch, size_t index)
{
    const kt_consumed *record = &batch->records[index];
    return index == 0 || record->topic != record[-1].topic ||
           record->partition != record[-1].partition || record->offset != record[-1].offset + 1;
}

kt_journal_entry *kt_journal_add(kt_journal *journal, const kt_consumed_batch *batch,
                                 kt_chunk *chunk)
{
    size_t runs = 0;
    for (size_t i = 0; i < batch->count; i++)
        runs += begins_run(batch, i);
    kt_journal_entry *entry = calloc(1, sizeof *entry + runs * sizeof *entry->runs);
    if (!entry)
        return NULL;
    entry->journal = journal;
    entry->count = batch->count;
    for (size_t i = 0, begun = 0; i < batch->count; i++) {
        const kt_consumed *record = &batch->records[i];
        if (begins_run(batch, i))
            entry->runs[begun++] = (kt_consumed_run){record->topic, record->partition,
                                                     record->reading, record->offset, 0};
        entry->runs[begun - 1].count++;
    }
    kt_chunk_on_settled(chunk, on_settled, entry);
    STAILQ_INSERT_TAIL(&journal->entries, entry, link);
    journal->count++;
    return entry;
}

static void tell(kt_journal_entry *entry, kt_consumer *consumer)
{
    while (entry->told < entry->safe) {
        kt_consumed_run *run = &entry->runs[entry->next_run];
        kt_consumed_run part = *run;
        if (part.count > entry->safe - entry->told)
            part.count = entry->safe - entry->told;
        kt_consumer_settle(consumer, part);
        entry->told += part.count;
        run->offset += (int64_t)part.count;
        run->count -= part.count;
        entry->next_run += run->count == 0;
    }
}

bool kt_journal_settle(kt_journal *journal, kt_consumer *consumer)
{
    bool moved = false;
    pthread_mutex_lock(&journal->lock);
    for (kt_journal_entry *entry; (entry = STAILQ_FIRST(&journal->entries));) {
        moved |= entry->told < entry->safe;
        tell(entry, consumer);
        journal->blocked = entry->settled && entry->told < entry->count;
        if (!entry->settled || journal->blocked)
            break;
        drop_oldest(journal);
    }
    pthread_mutex_unlock(&journal->lock);
    return moved;
}

void kt_journal_void(kt_journal *journal)
{
    kt_journal_entry *entry;
    STAILQ_FOREACH(entry, &journal->entries, link)
    entry->told = entry->count;
    journal->blocked = false;
}
