/*
 * The latest failure of each broker address. librdkafka's threads write it and any thread reads it.
 *
 * librdkafka logs a repeated failure only every 30 s, and never logs a recovery. So a failure
 * stands until the client sees that address work, or until it is too old to be still going on.
 */
#pragma once

#include "cluster/failure.h"

#include <pthread.h>

#define KT_HEALTH_SLOTS 32

typedef struct {
    kt_failure failure; /* latest_ms is 0 in a free slot */
    int x509_error;
} kt_health_slot;

typedef struct {
    pthread_mutex_t lock;
    kt_health_slot slots[KT_HEALTH_SLOTS]; /* the oldest gives way */
    size_t next_slot;
    int64_t answered_ms; /* when the cluster last answered; 0 if it never has */
} kt_health;

void kt_health_init(kt_health *health);
void kt_health_destroy(kt_health *health);

void kt_health_note_failure(kt_health *health, const kt_failure *failure, int64_t now_ms);

/* Why a certificate was rejected, which the failure that follows does not say. */
void kt_health_note_certificate(kt_health *health, const kt_address *address, int x509_error);

void kt_health_note_connected(kt_health *health, const kt_address *address);
void kt_health_note_answer(kt_health *health, int64_t now_ms);

int64_t kt_health_answered_ms(kt_health *health);

/* The most telling failure that stands and that `counts` accepts; it runs under the lock. */
bool kt_health_worst(kt_health *health, int64_t now_ms,
                     bool (*counts)(const kt_failure *failure, const void *context),
                     const void *context, kt_failure *out);

bool kt_health_find(kt_health *health, const kt_address *address, int64_t now_ms, kt_failure *out);

/* Whether someone who began to wait at `start_ms` should give up on the failing address. */
bool kt_failure_is_settled(const kt_failure *failure, int64_t start_ms, int64_t now_ms);
