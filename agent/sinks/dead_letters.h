/* Records that Kafka will never take, kept in a capped file that kt-produce --json can replay. */
#pragma once

#include "agent/component.h"

#include <kt/record.h>

/* The letters of one take, held back until its commit so that a rollback leaves none behind. */
typedef struct {
    kt_buffer lines;
    size_t count;
    char last_reason[256];
} kt_letter_bundle;

void kt_letter_bundle_add(kt_letter_bundle *bundle, const kt_record *record, const char *reason);
void kt_letter_bundle_clear(kt_letter_bundle *bundle);

typedef enum {
    KT_LETTERS_DISCARD, /* beyond the cap, letters are only counted */
    KT_LETTERS_STOP,    /* letters are always kept, and the sink takes nothing at the cap */
} kt_letters_when_full;

typedef struct {
    char *path; /* optional */
    int64_t max_bytes;
    kt_letters_when_full when_full;
} kt_letters_conf;

extern const char *const kt_letters_when_full_names[];

/* The rows for a kt_letters_conf at offset `at`. */
/* clang-format off */
#define KT_DEAD_LETTER_PROPS(at)                                                                   \
    {.name = "kt.deadLetter.file",                                                                 \
     .type = KT_PROP_STRING,                                                                       \
     .offset = (at) + offsetof(kt_letters_conf, path),                                             \
     .help = "Where rejected events go; by default `~/.flume/dead-letters/AGENT-NAME.jsonl`."},    \
    {.name = "kt.deadLetter.maxBytes",                                                             \
     .type = KT_PROP_INT,                                                                          \
     .fallback = "104857600",                                                                      \
     .min = 1,                                                                                     \
     .max = INT64_MAX,                                                                             \
     .offset = (at) + offsetof(kt_letters_conf, max_bytes),                                        \
     .help = "The cap on that file."},                                                             \
    {.name = "kt.deadLetter.whenFull",                                                             \
     .type = KT_PROP_ENUM,                                                                         \
     .fallback = "discard",                                                                        \
     .choices = kt_letters_when_full_names,                                                        \
     .offset = (at) + offsetof(kt_letters_conf, when_full),                                        \
     .help = "At the cap: count and log further rejected events, or stop until the file is moved."}
/* clang-format on */

/* For one thread at a time. The file is open only during a call, so it may be moved. */
typedef struct {
    const kt_component *owner;
    char *path;
    int64_t max_bytes;
    kt_letters_when_full when_full;

    bool in_doubt; /* the next letter might not be stored */
    int64_t kept;
    int64_t discarded;
    int64_t told; /* of those two, how many the log has reported */
    int64_t quiet_until;
    char last_reason[256];
} kt_dead_letters;

kt_status kt_dead_letters_init(kt_dead_letters *letters, const kt_component *owner,
                               const kt_letters_conf *conf, kt_error *err);
void kt_dead_letters_free(kt_dead_letters *letters);

/* Appends, syncs and counts. On failure the file is as it was. */
kt_status kt_dead_letters_store(kt_dead_letters *letters, const kt_letter_bundle *bundle,
                                kt_error *err);

/* Fails while events should stay in the channel, as retrying would duplicate their neighbours. */
kt_status kt_dead_letters_ready(kt_dead_letters *letters, kt_error *err);

/* Logs the totals if they have grown: at once if `last`, else at most every few seconds. Returns
 * when to call again. */
int64_t kt_dead_letters_report(kt_dead_letters *letters, bool last);
