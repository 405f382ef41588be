/* A producer's interceptors, called in the order of interceptor.classes. */
#pragma once

#include "interceptors/draft.h"

/* Immutable once open, so any number of threads may share it. Its calls run the user's code. */
typedef struct kt_chain kt_chain;

/*
 * `classes` is the comma-separated list; `*out` is NULL when that is NULL or empty. If one fails,
 * those before it are closed. `config` must outlive the chain.
 */
kt_status kt_chain_open(const kt_config *config, const char *classes, kt_chain **out,
                        kt_error *err);

/* An interceptor that fails is logged, and the next one sees the record without its edits. */
void kt_chain_on_send(const kt_chain *chain, kt_draft *draft);

void kt_chain_on_acknowledgement(const kt_chain *chain, const kt_report *report);

/* Accepts NULL. */
void kt_chain_close(kt_chain *chain);
