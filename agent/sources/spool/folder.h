/* The spool as a folder: which files wait in it, and marking one as completed. */
#pragma once

#include "base/buffer.h"
#include "regex/regex.h"

#include <sys/stat.h>

typedef enum {
    KT_SPOOL_OLDEST,
    KT_SPOOL_YOUNGEST,
    KT_SPOOL_RANDOM
} kt_spool_order;

typedef enum {
    KT_SPOOL_RENAME,
    KT_SPOOL_TRACK, /* with an empty file of the completed name in the tracker folder */
    KT_SPOOL_DELETE
} kt_spool_ending;

typedef struct {
    char *path; /* absolute, as is the next */
    char *tracker;
    const char *suffix;
    kt_regex *include;
    kt_regex *ignore;
    const kt_logger *logger;
    bool recursive;
    kt_spool_order order;
    kt_spool_ending ending;
} kt_spool_folder;

typedef struct {
    char *name;   /* below the spool */
    int64_t rank; /* the lowest goes first */
    struct stat info;
} kt_spool_entry;

/* Starts zeroed. */
typedef struct {
    kt_spool_entry *entries;
    size_t count;
    size_t capacity;
} kt_spool_listing;

/* The files that wait, in order. After a failure it holds those that could be found. */
kt_status kt_spool_list(const kt_spool_folder *folder, kt_spool_listing *listing, kt_error *err);
void kt_spool_listing_clear(kt_spool_listing *listing);

/* Whether a process of this machine has it open for writing, where the kernel will tell. */
bool kt_spool_being_written(int fd);

/* It never replaces a file. */
kt_status kt_spool_complete(const kt_spool_folder *folder, const char *name, kt_error *err);
