/* What sources, channels and sinks have in common: a property table, a check and a context. */
#pragma once

#include "agent/bell.h"
#include "agent/counters.h"
#include "agent/definitions.h"
#include "base/prop_table.h"

/* Collects one component's findings. Each gets the line of `property`, which may be NULL. */
typedef struct kt_review kt_review;

void kt_review_fault(kt_review *review, const char *property, const char *format, ...)
    KT_PRINTF(3, 4);
void kt_review_warn(kt_review *review, const char *property, const char *format, ...)
    KT_PRINTF(3, 4);

/* Whether the file gives the property, under this very name. */
bool kt_review_given(const kt_review *review, const char *property);

kt_definitions kt_review_definitions(const kt_review *review);

/* The smallest transactionCapacity of the component's channels; INT64_MAX for none. */
int64_t kt_review_transaction_capacity(const kt_review *review);

/* A fault, as in Flume, if `batch_size` exceeds that. */
void kt_review_batch_size(kt_review *review, const char *property, int64_t batch_size);

/* Names the one folder, file or port that the part needs to itself: a fault if another has it. */
void kt_review_claim(kt_review *review, const char *property, const char *resource);

typedef struct {
    const char *alias;      /* matched in any case; NULL where Flume has none */
    const char *java_class; /* Flume's */
    const char *summary;    /* one sentence, for the reference */
    const kt_prop *props;
    size_t conf_size;
    bool forgives_numbers; /* in Flume a bad number gives the default, and is no fault */

    /*
     * Optional; runs when every property has parsed, and may adjust `conf`. It may read files, but
     * opens no socket, starts no command and changes nothing.
     */
    void (*check)(kt_review *review, void *conf);

    /* Optional: a few words for the drawing of the flow, such as the address. No secrets. */
    void (*describe)(const void *conf, kt_buffer *out);
} kt_component_type;

/* The agent's; it outlives the component, as does `conf`. */
typedef struct {
    const char *agent;
    const char *name;
    const void *conf;
    kt_logger logger; /* any thread; names the component in each line */
    kt_counters *counters;
    /* Rung once and for good: for a source, at the signal; for a sink, when draining is over. */
    const kt_bell *stop;
} kt_component;
