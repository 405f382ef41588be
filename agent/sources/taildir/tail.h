/* The TAILDIR source's state, shared by its parts. All of it belongs to the source's thread. */
#pragma once

#include "agent/sources/source.h"
#include "agent/sources/taildir/folders.h"
#include "agent/sources/taildir/tally.h"

typedef struct {
    char *group_names;
    kt_prop_family patterns;
    kt_prop_family headers;
    char *position_file;
    int64_t batch_size;
    int64_t max_batch_count;
    bool skip_to_end;
    int64_t idle_timeout_ms;
    int64_t write_interval_ms;
    bool offset_header;
    bool file_header;
    char *file_header_key;
    int64_t backoff_step_ms;
    int64_t max_backoff_ms;
    int64_t max_line;
} kt_tail_conf;

typedef struct {
    uint32_t name_crc;
    kt_event_header *headers; /* they point into the configuration */
    size_t header_count;
} kt_tail_group;

/* One run of contents. It follows them from name to name and, when they are copied, to the copy. */
typedef struct kt_tail_file {
    kt_tally_slot *slot;
    kt_tally_owner owner;
    kt_file_facts facts; /* device is 0 until a saved file has been found */
    char *path;          /* NULL until then */
    int group;
    int fd;
    kt_mark read;      /* how far it has been sent */
    int64_t active_ms; /* when it last changed */
    int64_t held_ms;   /* when it was first suspected of being a copy */
    int misses;        /* listings in a row that lacked it */
    bool saved;        /* it had a position at the start */
    bool matches;      /* under its present name */
    bool unread;       /* changed since it was last read to its end */
    bool fresh;        /* not yet known to be more than a copy of another */
    bool replaced;     /* the inode no longer holds what was read */
    bool retired;      /* to be removed from the table */
    bool failing, cut; /* each reported once */
} kt_tail_file;

typedef struct {
    const kt_component *context;
    const kt_tail_conf *conf;
    kt_outlet *outlet;
    kt_tail_group *groups;
    size_t group_count, group_capacity;
    kt_folders *folders;
    kt_listing listing;
    int64_t listed_ns; /* when the last complete listing began, by the clock that dates files */

    kt_tail_file **files; /* after a scan, the least recently modified first */
    size_t file_count, file_capacity;
    size_t open_count, open_limit;
    int64_t next_scan; /* the deadline of a scan that no notice will prompt */

    char *position_path;
    kt_tally *tally;
    int64_t next_save;
    bool save_failing;

    size_t batch_lines;
    kt_buffer window; /* of the file being read */
    size_t window_size;
    kt_span *lines; /* of the batch being built */
    size_t line_capacity;
} kt_tail;

static inline void kt_tail_scan_by(kt_tail *tail, int64_t deadline)
{
    if (deadline < tail->next_scan)
        tail->next_scan = deadline;
}

/* The mark by which the file's contents are recognised. */
static inline kt_mark kt_tail_fingerprint(const kt_tail_file *file)
{
    return file->read.pos > 0 ? file->read : file->owner.opening;
}

/* files.c: the table of files. */

/* Both give NULL when out of memory. */
kt_tail_file *kt_tail_restore(kt_tail *tail, kt_tally_slot *slot, kt_tally_owner owner);
kt_tail_file *kt_tail_follow(kt_tail *tail, kt_listed *item, kt_mark from);

/* Makes `item` the file's place. False when out of memory. */
bool kt_tail_bind(kt_tail *tail, kt_tail_file *file, kt_listed *item);

/* Lists the folders and brings the table up to date. */
kt_status kt_tail_scan(kt_tail *tail, kt_error *err);

/* At the close: drops the deleted files that were delivered whole, so that no start misses them. */
void kt_tail_forget_spent(kt_tail *tail);
void kt_tail_free_files(kt_tail *tail);

/* descriptors.c */

/* Reports a failure, unless the file has just moved. */
bool kt_tail_open(kt_tail *tail, kt_tail_file *file);
void kt_tail_close(kt_tail *tail, kt_tail_file *file);
/* After use: it stays open if descriptors are plentiful. */
void kt_tail_release(kt_tail *tail, kt_tail_file *file);
void kt_tail_report(kt_tail *tail, kt_tail_file *file, int errnum);

/* A descriptor for the caller to close, or -1 with errno. */
int kt_tail_open_listed(const kt_tail *tail, const kt_listed *item);

/* False if that cannot be told, as for another user's file. */
bool kt_tail_is_deleted_under_a_writer(const kt_tail_file *file);

/* Whether `path` names this very file. */
bool kt_tail_is_at(const kt_tail_file *file, const char *path);

/* Whether the file is open and holds what was read. It may find the file replaced. */
bool kt_tail_verify(kt_tail *tail, kt_tail_file *file);
void kt_tail_set_replaced(kt_tail *tail, kt_tail_file *file);

/* copies.c: copy-truncate rotation. */

/* Moves a replaced file to its copy in the listing, or retires it. False when out of memory. */
bool kt_tail_find_copy(kt_tail *tail, kt_tail_file *file);
/* Clears `fresh` on each file that is not a copy whose original may yet be truncated. */
void kt_tail_vet_fresh(kt_tail *tail);

/* reader.c */

/* Sends the file's new lines, and with `flush` an unfinished last one. False if it sent none. */
bool kt_tail_read(kt_tail *tail, kt_tail_file *file, bool flush);

/* positions.c */

/* Opens the tally, and fills the table from it or from the position file. */
kt_status kt_tail_load(kt_tail *tail, kt_error *err);
/* Writes the position file if it is out of date. A failure is logged, and tried again. */
void kt_tail_save(kt_tail *tail);
