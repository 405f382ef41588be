/* The directory's thread: puts each question that is due to a contact, and takes the answers. */
#include "producer/direct/directory_state.h"

#include "base/clock.h"
#include "base/error.h"

#include <limits.h>
#include <sys/eventfd.h>

enum {
    MOST_FRUITLESS = 8 /* answers in a row, before another broker gets a turn */
};

static const kt_errand *const errands[] = {&kt_errand_metadata, &kt_errand_producer_id,
                                           &kt_errand_min_isr};

/* KT_ESTATE is no fault of the broker's, but has another one asked too. */
static void conclude(kt_directory *directory, const kt_errand *errand, kt_contact *contact,
                     const void *answer, int64_t now)
{
    kt_error err;
    pthread_mutex_lock(&directory->lock);
    kt_status rc = errand->learn(directory, contact, answer, now, &err);
    pthread_cond_broadcast(&directory->learnt);
    pthread_mutex_unlock(&directory->lock);
    eventfd_write(directory->news_fd, 1);

    bool at_fault = rc != KT_OK && rc != KT_ESTATE;
    if (!at_fault)
        kt_health_note_connected(&directory->watch.health, &contact->address);
    if (rc == KT_OK)
        contact->failures = 0;
    if (rc != KT_OK || (contact->fruitless >= MOST_FRUITLESS && directory->contacts.count > 1))
        kt_contact_dismiss(&directory->contacts, contact, at_fault ? err.message : NULL, now);
}

static void take_answer(kt_directory *directory, kt_contact *contact, kt_reader *frame, int64_t now)
{
    kt_arena arena = {0};
    kt_error err;
    void *answer;
    if (kt_response_read(frame, &contact->header, &arena, &answer, &err) == KT_OK) {
        for (size_t i = 0; i < KT_COUNT(errands); i++)
            if (errands[i]->api_key == contact->header.api_key)
                conclude(directory, errands[i], contact, answer, now);
    } else {
        kt_wrap(&err, err.code, "its answer is unreadable");
        kt_contact_dismiss(&directory->contacts, contact, err.message, now);
    }
    kt_arena_free(&arena);
}

static void ask(kt_directory *directory, const kt_errand *errand, kt_contact *contact, int64_t now)
{
    int16_t version = kt_connection_version(contact->connection, errand->api_key,
                                            errand->min_version, errand->max_version);
    if (version < 0) {
        conclude(directory, errand, contact, NULL, now);
        return;
    }
    kt_arena arena = {0};
    void *request = kt_message_new(&arena, kt_api_find(errand->api_key)->request);
    pthread_mutex_lock(&directory->lock);
    if (request)
        errand->compose(directory, contact, &arena, request);
    pthread_mutex_unlock(&directory->lock);
    if (arena.failed)
        kt_contact_dismiss(&directory->contacts, contact, "out of memory", now);
    else
        kt_contact_ask(&directory->contacts, contact, errand->api_key, version, request, now);
    kt_arena_free(&arena);
}

/* Returns when to look at it again. */
static int64_t pursue(kt_directory *directory, const kt_errand *errand, int64_t now)
{
    pthread_mutex_lock(&directory->lock);
    int64_t due = errand->due(directory);
    pthread_mutex_unlock(&directory->lock);
    for (size_t i = 0; i < directory->contacts.count; i++) {
        const kt_contact *contact = &directory->contacts.items[i];
        if (contact->is_asked && contact->header.api_key == errand->api_key &&
            contact->since + KT_HEDGE_MS > due)
            due = contact->since + KT_HEDGE_MS;
    }
    if (due > now)
        return due;
    kt_contact *contact = kt_contacts_idle(&directory->contacts);
    if (!contact)
        return kt_contacts_dial(&directory->contacts, now);
    ask(directory, errand, contact, now);
    return now;
}

static void turn(kt_directory *directory)
{
    int64_t deadline = KT_NEVER;
    for (size_t i = 0; i < KT_COUNT(errands); i++) {
        int64_t again = pursue(directory, errands[i], kt_now_ms());
        deadline = again < deadline ? again : deadline;
    }
    struct pollfd fds[KT_CONTACTS_MOST_OPEN + 1];
    kt_contact *owners[KT_CONTACTS_MOST_OPEN];
    size_t open = kt_contacts_watch(&directory->contacts, fds, owners, &deadline);
    fds[open] = (struct pollfd){.fd = directory->work_fd, .events = POLLIN};
    if (poll(fds, open + 1, deadline == KT_NEVER ? -1 : kt_time_left(deadline, INT_MAX)) < 0)
        return;
    eventfd_t wakes;
    if (fds[open].revents)
        eventfd_read(directory->work_fd, &wakes);

    uint64_t version = kt_directory_version(directory);
    bool connected = false;
    for (size_t i = 0; i < open; i++) {
        kt_reader frame;
        int64_t now = kt_now_ms();
        if (kt_contact_advance(&directory->contacts, owners[i], fds[i].revents, now, &frame))
            take_answer(directory, owners[i], &frame, now);
        connected |= owners[i]->connection && owners[i]->state == KT_CONNECTION_READY;
    }
    atomic_store(&directory->connected, connected);
    if (kt_directory_version(directory) != version) /* only this thread changes the brokers */
        kt_contacts_update(&directory->contacts, &directory->map.cluster);
}

void *kt_directory_run(void *arg)
{
    kt_directory *directory = arg;
    while (!atomic_load(&directory->stopping))
        turn(directory);
    return NULL;
}
