/*
 * How far each unfinished file of a spool is safely delivered, in memory and in a file. The format
 * is in docs/agent-spooldir.md. Chunks settle on any thread; all calls are for the source's.
 */
#pragma once

#include "agent/bell.h"
#include "agent/event.h"
#include "agent/sources/spool/lines.h"
#include "base/log.h"

#include <sys/stat.h>

enum {
    KT_SPOOL_SLOTS = 127 /* with its header, the file is one page */
};

typedef struct kt_spool_progress kt_spool_progress;

typedef enum {
    KT_SPOOL_FREE,
    KT_SPOOL_SAVED, /* by an earlier run */
    KT_SPOOL_READING,
    KT_SPOOL_READ,  /* to its end; it is completed once its chunks have settled */
    KT_SPOOL_STUCK, /* it is tried again when it changes */
} kt_spool_stage;

/* The source's own view of an unfinished file. */
typedef struct {
    kt_spool_stage stage;
    char *name;       /* below the spool; NULL while KT_SPOOL_SAVED */
    struct stat seen; /* when it was opened */
    bool complained;  /* of not being able to complete it */
} kt_spool_file;

/* Locks the file in `folder`. `settled` is rung when a file has no more chunks under way. */
kt_status kt_spool_progress_open(const char *folder, const kt_logger *logger, kt_bell *settled,
                                 kt_spool_progress **out, kt_error *err);

/* Once every chunk has settled. Accepts NULL. */
void kt_spool_progress_close(kt_spool_progress *progress);

kt_spool_file *kt_spool_progress_slot(kt_spool_progress *progress, size_t index);

/* The slot that holds this file, or NULL. */
kt_spool_file *kt_spool_progress_find(kt_spool_progress *progress, const char *name, ino_t inode);

/* That slot, or else a new one, with its name set. NULL when all are taken or memory is short. */
kt_spool_file *kt_spool_progress_claim(kt_spool_progress *progress, const char *name, ino_t inode);

kt_spool_mark kt_spool_progress_mark(kt_spool_file *file);

/* Moves the file's mark to `end` once this chunk, and all before it, have settled as safe. */
bool kt_spool_progress_track(kt_spool_file *file, kt_chunk *chunk, kt_spool_mark end);

/* Whether all its chunks have settled as safe. */
bool kt_spool_progress_delivered(kt_spool_file *file);

/* For a file that is delivered. */
void kt_spool_progress_forget(kt_spool_file *file);
