/* A source's interceptors, run one after the other. For the source's thread, but open and close. */
#pragma once

#include "agent/config/flow.h"

typedef struct kt_event_chain kt_event_chain;

/* Both arguments outlive the chain. */
kt_status kt_event_chain_open(const kt_flow_source *planned, const kt_component *source,
                              kt_event_chain **out, kt_error *err);

/* After a failure the chunk has the events that it came with. */
kt_status kt_event_chain_run(kt_event_chain *chain, kt_chunk *chunk, kt_error *err);

/* Counts what the last run dropped, now that its chunk will not come again. */
void kt_event_chain_count(kt_event_chain *chain);

/* Logs how many events each interceptor dropped. Accepts NULL. */
void kt_event_chain_close(kt_event_chain *chain);
