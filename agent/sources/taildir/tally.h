/*
 * How far each file has been delivered, kept in a file of fixed slots (docs/agent-taildir.md).
 *
 * A slot is rewritten by the thread that settles a chunk, with one small unsynced write, so a kill
 * repeats no settled batch however many files there are and wherever the source's thread is
 * waiting. A slot never passes a chunk that is unsettled or was abandoned.
 *
 * All calls are for the source's thread.
 */
#pragma once

#include "agent/event.h"
#include "agent/sources/taildir/mark.h"

typedef struct kt_tally kt_tally;
typedef struct kt_tally_slot kt_tally_slot;

/* Whose progress a slot holds. */
typedef struct {
    uint64_t inode;
    int64_t born_ns; /* 0 where the file system does not say */
    uint32_t group;  /* CRC of the file group's name */
    uint32_t path;   /* CRC of the path under which the file last matched */
    kt_mark opening; /* within the first window: it tells the contents until some are delivered */
} kt_tally_owner;

/* Creates and locks the file. */
kt_status kt_tally_open(const char *path, kt_tally **out, kt_error *err);
void kt_tally_close(kt_tally *tally); /* once every chunk has settled; accepts NULL */

/* The tally belongs with a position file, which it knows by its CRC. */
bool kt_tally_is_blank(const kt_tally *tally);
bool kt_tally_belongs_with(const kt_tally *tally, uint32_t positions);
/* Whether that file is expected, and not yet confirmed. */
bool kt_tally_awaits(const kt_tally *tally, uint32_t positions);

/* Every matching file made before this time has a slot. */
int64_t kt_tally_listed_ns(const kt_tally *tally);
/* Withdraws that claim until the next kt_tally_expect, before such a file loses its slot. */
void kt_tally_forget_listing(kt_tally *tally);

/* Syncs the tally, which from then on belongs with this position file as well as the last. */
kt_status kt_tally_expect(kt_tally *tally, uint32_t positions, int64_t listed_ns, kt_error *err);
/* That file is in place: the last no longer counts. */
void kt_tally_confirm(kt_tally *tally);

/* One of these two comes before any slot is added. `visit` returns false when out of memory. */
typedef bool kt_tally_visit_fn(void *context, kt_tally_slot *slot, kt_tally_owner owner);
kt_status kt_tally_load(kt_tally *tally, kt_tally_visit_fn *visit, void *context, size_t *damaged,
                        kt_error *err);
kt_status kt_tally_reset(kt_tally *tally, kt_error *err);

/* Whether a slot has changed since the last kt_tally_snapshot, or is about to. */
bool kt_tally_is_moving(kt_tally *tally);
/* Announces that the slots are about to be copied. False if none has changed since last time. */
bool kt_tally_snapshot(kt_tally *tally);

/* NULL when out of memory. */
kt_tally_slot *kt_tally_add(kt_tally *tally, kt_tally_owner owner, kt_mark mark);
void kt_tally_assign(kt_tally_slot *slot, kt_tally_owner owner);
void kt_tally_drop(kt_tally_slot *slot);
kt_mark kt_tally_settled(kt_tally_slot *slot);

/*
 * Moves the slot to `mark` once the chunk, which may be NULL, and all before it have settled
 * safely. False when out of memory.
 */
bool kt_tally_track(kt_tally_slot *slot, kt_chunk *chunk, kt_mark mark);
