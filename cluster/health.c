#include "cluster/health.h"

#include <string.h>

enum {
    STANDS_MS = 65000, /* two of librdkafka's reminders */
    FRESH_MS = 200,    /* a new client starts to connect before anyone waits for it */
    RETRY_MS = 800     /* enough to try a name's other addresses, or a failed address again */
};

void kt_health_init(kt_health *health)
{
    memset(health, 0, sizeof *health);
    pthread_mutex_init(&health->lock, NULL);
}

void kt_health_destroy(kt_health *health)
{
    pthread_mutex_destroy(&health->lock);
}

static bool stands(const kt_failure *failure, int64_t now_ms)
{
    return failure->latest_ms && now_ms - failure->latest_ms < STANDS_MS;
}

static kt_health_slot *find_slot(kt_health *health, const kt_address *address)
{
    for (size_t i = 0; i < KT_HEALTH_SLOTS; i++) {
        if (strcmp(health->slots[i].failure.address.text, address->text) == 0)
            return &health->slots[i];
    }
    return NULL;
}

static kt_health_slot *claim_slot(kt_health *health, const kt_address *address)
{
    kt_health_slot *slot = find_slot(health, address);
    if (slot)
        return slot;
    slot = &health->slots[health->next_slot++ % KT_HEALTH_SLOTS];
    *slot = (kt_health_slot){.failure.address = *address};
    return slot;
}

/* A peer that gives its reason and hangs up may be seen doing only the latter. */
static bool adds_nothing(const kt_failure *failure, const kt_failure *known)
{
    return kt_failure_is_final(known) &&
           (failure->cause == KT_CAUSE_HUNG_UP || failure->cause == KT_CAUSE_TLS_HUNG_UP);
}

static void record(kt_health_slot *slot, const kt_failure *failure, int64_t now_ms)
{
    bool continues = stands(&slot->failure, now_ms);
    int64_t since_ms = continues ? slot->failure.since_ms : now_ms;
    if (!continues || !adds_nothing(failure, &slot->failure))
        slot->failure = *failure;
    if (!slot->failure.x509_error)
        slot->failure.x509_error = slot->x509_error;
    slot->failure.since_ms = since_ms;
    slot->failure.latest_ms = now_ms;
}

void kt_health_note_failure(kt_health *health, const kt_failure *failure, int64_t now_ms)
{
    pthread_mutex_lock(&health->lock);
    /* A cluster that has answered also drops connections that are idle, or as a broker stops. */
    if (failure->cause != KT_CAUSE_DROPPED || !health->answered_ms)
        record(claim_slot(health, &failure->address), failure, now_ms);
    pthread_mutex_unlock(&health->lock);
}

void kt_health_note_certificate(kt_health *health, const kt_address *address, int x509_error)
{
    pthread_mutex_lock(&health->lock);
    claim_slot(health, address)->x509_error = x509_error;
    pthread_mutex_unlock(&health->lock);
}

void kt_health_note_connected(kt_health *health, const kt_address *address)
{
    pthread_mutex_lock(&health->lock);
    kt_health_slot *slot = find_slot(health, address);
    if (slot)
        slot->failure.latest_ms = 0;
    pthread_mutex_unlock(&health->lock);
}

void kt_health_note_answer(kt_health *health, int64_t now_ms)
{
    pthread_mutex_lock(&health->lock);
    health->answered_ms = now_ms;
    pthread_mutex_unlock(&health->lock);
}

int64_t kt_health_answered_ms(kt_health *health)
{
    pthread_mutex_lock(&health->lock);
    int64_t answered_ms = health->answered_ms;
    pthread_mutex_unlock(&health->lock);
    return answered_ms;
}

bool kt_health_worst(kt_health *health, int64_t now_ms,
                     bool (*counts)(const kt_failure *failure, const void *context),
                     const void *context, kt_failure *out)
{
    const kt_failure *worst = NULL;
    pthread_mutex_lock(&health->lock);
    for (size_t i = 0; i < KT_HEALTH_SLOTS; i++) {
        const kt_failure *failure = &health->slots[i].failure;
        if (stands(failure, now_ms) && (!worst || failure->cause > worst->cause) &&
            counts(failure, context))
            worst = failure;
    }
    if (worst)
        *out = *worst;
    pthread_mutex_unlock(&health->lock);
    return worst != NULL;
}

static bool is_at(const kt_failure *failure, const void *address)
{
    return strcmp(failure->address.text, ((const kt_address *)address)->text) == 0;
}

bool kt_health_find(kt_health *health, const kt_address *address, int64_t now_ms, kt_failure *out)
{
    return kt_health_worst(health, now_ms, is_at, address, out);
}

bool kt_failure_is_settled(const kt_failure *failure, int64_t start_ms, int64_t now_ms)
{
    bool fresh = failure->latest_ms >= start_ms - FRESH_MS;
    bool only_address = failure->cause == KT_CAUSE_DNS || kt_address_is_numeric(&failure->address);
    if (fresh && (only_address || kt_failure_is_final(failure)))
        return true;
    return now_ms >= (failure->since_ms > start_ms ? failure->since_ms : start_ms) + RETRY_MS;
}
