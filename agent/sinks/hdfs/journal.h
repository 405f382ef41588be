/*
 * A local record of the files that still have their in-use names, and of how much of each is
 * committed, so that the start after a crash can finish them. One thread at a time.
 */
#pragma once

#include "base/text.h"

enum {
    KT_HDFS_FINISHED = -1
};

typedef struct {
    int64_t size;       /* committed, or KT_HDFS_FINISHED */
    int64_t number;     /* in the names */
    const char *in_use; /* the path now; it identifies the file */
    const char *stem;   /* the finished path is this, a dot, the number and the suffix */
    const char *suffix;
} kt_hdfs_note;

typedef struct {
    int fd; /* locked; -1 when there is no journal */
    kt_buffer path;
    kt_buffer draft; /* where its replacement is written; only the lock's holder touches it */
    int replaced_fd; /* -1, or its predecessor while a power cut could bring that back */
    int64_t size;
    int64_t fresh_size; /* when it was last written from the start */
    kt_buffer unwritten;
} kt_hdfs_journal;

/* Notes come oldest first, and last only for the call. False when out of memory. */
typedef bool kt_hdfs_note_fn(void *context, const kt_hdfs_note *note);

/* Takes the first journal of this `identity` in `folder` that no running agent holds. */
kt_status kt_hdfs_journal_open(kt_hdfs_journal *journal, const char *folder, kt_span identity,
                               kt_error *err);

/* Also after a failed open. `done` removes it. */
void kt_hdfs_journal_close(kt_hdfs_journal *journal, bool done);

/* Visits nothing, and gives KT_ECORRUPT, unless all is sound: an old size would cut off events. */
kt_status kt_hdfs_journal_read(kt_hdfs_journal *journal, kt_hdfs_note_fn *visit, void *context,
                               kt_error *err);
kt_status kt_hdfs_journal_parse(kt_span bytes, kt_hdfs_note_fn *visit, void *context,
                                kt_error *err);

void kt_hdfs_journal_add(kt_hdfs_journal *journal, const kt_hdfs_note *note);

/* Whether the next write starts it afresh, so that it needs a note for every file. */
bool kt_hdfs_journal_wants_all(const kt_hdfs_journal *journal);

/* Writes the added notes. After a failure it must be emptied before anything is committed. */
kt_status kt_hdfs_journal_write(kt_hdfs_journal *journal, bool sync, kt_error *err);
kt_status kt_hdfs_journal_empty(kt_hdfs_journal *journal, kt_error *err);
