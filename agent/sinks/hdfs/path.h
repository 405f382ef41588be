/* Where an event belongs: hdfs.path and hdfs.filePrefix, expanded and kept within the root. */
#pragma once

#include "agent/escapes.h"

enum {
    KT_HDFS_NAME_MAX = 255,  /* of one part of a path, in HDFS as in Linux */
    KT_HDFS_NUMBER_MAX = 14, /* ".1700000000000" */
    KT_HDFS_PREFIX_MIN = 32, /* what the affixes must leave for the expanded prefix */
};

/* Borrowed for the life of the kt_hdfs_paths. */
typedef struct {
    const char *folder; /* the pattern below the root */
    const char *prefix;
    size_t affix_len; /* all that a file's name has besides the prefix and the number */
    bool remote;      /* HDFS has no ':' in names */
    bool use_local_time;
    kt_escape_calendar calendar;
} kt_hdfs_path_rules;

/* Events that were not placed as they asked. */
typedef struct {
    int64_t count;
    kt_error latest;
} kt_hdfs_misfits;

typedef struct {
    kt_buffer bound; /* with this host's names */
    kt_buffer timed; /* and a time */
} kt_hdfs_pattern;

typedef struct {
    kt_hdfs_path_rules rules;
    kt_hdfs_pattern folder, prefix;
    int64_t step_ms, timed_step;
    bool has_headers;
    kt_buffer raw, previous_raw;
    bool altered;

    /*
     * The answer: the folder below the root, "" or ending in '/', then the prefix. No part of the
     * folder is "..", and no name is one that the store refuses.
     */
    kt_buffer key;
    size_t folder_len;
    bool changed; /* false: it is certainly the same as for the event before */

    kt_hdfs_misfits untimed, unsafe;
} kt_hdfs_paths;

/* May ask DNS for this host's name. Free `paths` after a failure too. */
kt_status kt_hdfs_paths_init(kt_hdfs_paths *paths, const kt_hdfs_path_rules *rules, kt_error *err);
void kt_hdfs_paths_free(kt_hdfs_paths *paths);

/* Fills in the answer. An event without a usable timestamp gets `now_ms`. False without memory. */
bool kt_hdfs_paths_place(kt_hdfs_paths *paths, const kt_event *event, int64_t now_ms);
