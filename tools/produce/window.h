/*
 * Accounts for every line read. Blocks enter in input order and leave in the same order, once each
 * of their lines has a fate; only then are lines counted, and saved if they failed. The blocks
 * inside are all that kt-produce holds, so the window's budget bounds its memory.
 *
 * One thread admits blocks. Any thread may release them, and may look.
 */
#pragma once

#include "tools/produce/block.h"
#include "tools/produce/failed_file.h"

typedef struct kt_window kt_window;

typedef struct {
    int64_t lines[KT_LINE_FATES];
    kt_line_place first_missing; /* the first line that a second attempt could deliver */
    int64_t acknowledged_since;  /* lines after that one, which resuming there would repeat */
} kt_line_tally;

/* `failed` may be NULL; a failure to write it requests a stop. NULL when out of memory. */
kt_window *kt_window_new(size_t budget, kt_failed_file *failed);

/* Every block must have left. */
void kt_window_free(kt_window *window);

/* Waits until `cost` more bytes fit, which they always do in an empty window. False on timeout. */
bool kt_window_await_room(kt_window *window, size_t cost, int64_t timeout_ms);

/* Takes the block, which the caller holds until it lets go. */
void kt_window_admit(kt_window *window, kt_block *block, size_t cost);
void kt_window_let_go(kt_block *block);

/*
 * A record in flight is a hold. With its last hold released, a block may be freed at any time.
 * Once the sender has let go, only the report thread may release.
 */
void kt_window_hold(kt_block *block, size_t count);
void kt_window_release(kt_block *block, size_t count);

/* Of the blocks that have left. */
kt_line_tally kt_window_tally(kt_window *window);

/* A value that changes whenever the oldest block makes progress; 0 while the window is empty. */
uint64_t kt_window_pulse(kt_window *window);
