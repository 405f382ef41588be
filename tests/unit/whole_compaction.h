/* A compaction's steps in a row, which the broker spreads over its loop and a worker. */
#pragma once

#include "storage/compact.h"

/* Does nothing unless a pass is due. */
static inline kt_status compact_whole(kt_seglog *log, kt_compaction_state *state,
                                      const kt_compaction_rules *rules, kt_error *err)
{
    kt_compaction *pass;
    kt_status rc = kt_compaction_begin(log, state, rules, &pass, err);
    if (!pass)
        return rc;
    do
        kt_compaction_run(pass);
    while (kt_compaction_advance(pass));
    return kt_compaction_finish(pass, err);
}
