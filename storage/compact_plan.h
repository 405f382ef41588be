/* Whether a log is due for compaction, and the file that remembers how far it got. */
#pragma once

#include "storage/compact.h"

/* The offset below which a pass may work now, or -1 if none is due. Loads `state` if need be. */
kt_status kt_compaction_plan(kt_seglog *log, kt_compaction_state *state,
                             const kt_compaction_rules *rules, int64_t *limit, kt_error *err);

kt_status kt_compaction_state_save(kt_seglog *log, const kt_compaction_state *state, kt_error *err);
