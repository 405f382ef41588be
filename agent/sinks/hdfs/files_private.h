/* Shared by files.c, which writes, and finish.c, which renames and recovers. */
#pragma once

#include "agent/sinks/hdfs/files.h"
#include "agent/sinks/hdfs/journal.h"

#include <sys/queue.h>

struct kt_hdfs_output {
    kt_hdfs_note note;    /* its size is the committed one; its strings are in `names` */
    int64_t written;      /* the most that it may hold */
    kt_hdfs_file *handle; /* NULL once closed */
    kt_hdfs_encoding encoding;
    int64_t failures, retry_at; /* of finishing */
    bool recovered;
    TAILQ_ENTRY(kt_hdfs_output) link;
    kt_hdfs_output *next_uncommitted;
    char names[];
};

TAILQ_HEAD(kt_hdfs_output_list, kt_hdfs_output);

struct kt_hdfs_files {
    kt_hdfs_destination to;
    const kt_hdfs_conf *conf;
    kt_hdfs_encoder *encoder;
    kt_buffer bytes, in_use, stem, finished;

    struct kt_hdfs_output_list open, closed;
    size_t closed_count;
    kt_hdfs_output *uncommitted; /* those written in this turn */
    int64_t finish_at, paused_until, quiet_until;

    kt_hdfs_journal journal;
    bool journal_failing;
};

/* Later than any that a sink of this process has used. */
int64_t kt_hdfs_next_number(void);

/* In no list; freed with free(). NULL when out of memory. */
kt_hdfs_output *kt_hdfs_output_new(const kt_hdfs_note *note);

/* Writes the journal's added notes, and one for every file if it is starting afresh. */
kt_status kt_hdfs_files_record(kt_hdfs_files *files, bool sync, kt_error *err);

/* Opens the journal and queues what it names. Without a journal the sink still works. */
void kt_hdfs_files_recover(kt_hdfs_files *files);
