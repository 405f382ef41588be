#include "producer/direct/directory_contacts.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    IDLE_MS = 30000, /* questions are rare, and a connection left for long may be dead unseen */
    LEAST_REST_MS = 10,
    MOST_DOUBLINGS = 20,
};

static kt_contact *enter(kt_contacts *contacts, const kt_address *address)
{
    for (size_t i = 0; i < contacts->count; i++)
        if (strcmp(contacts->items[i].address.text, address->text) == 0)
            return &contacts->items[i];
    if (!kt_array_reserve(&contacts->items, &contacts->capacity, contacts->count + 1,
                          sizeof *contacts->items))
        return NULL;
    contacts->items[contacts->count] = (kt_contact){.address = *address, .id = -1};
    return &contacts->items[contacts->count++];
}

kt_status kt_contacts_init(kt_contacts *contacts, kt_watch *watch, kt_dialer *dialer, kt_error *err)
{
    /* Producers with the same list start at different places in it. */
    *contacts = (kt_contacts){.watch = watch, .dialer = dialer, .next = (size_t)kt_now_ns() >> 10};
    for (size_t i = 0; i < watch->bootstrap_count; i++) {
        kt_contact *contact = enter(contacts, &watch->bootstrap[i]);
        if (!contact)
            return kt_fail_nomem(err);
        contact->is_seed = true;
    }
    return KT_OK;
}

static void hang_up(kt_contact *contact)
{
    if (contact->connection)
        kt_connection_close(contact->connection);
    contact->connection = NULL;
    contact->is_asked = false;
    contact->fruitless = 0;
    kt_writer_free(&contact->request);
}

void kt_contacts_destroy(kt_contacts *contacts)
{
    for (size_t i = 0; i < contacts->count; i++)
        hang_up(&contacts->items[i]);
    free(contacts->items);
}

void kt_contacts_update(kt_contacts *contacts, const kt_topology *cluster)
{
    for (size_t i = 0; i < contacts->count; i++)
        contacts->items[i].id = -1;
    for (size_t i = 0; i < cluster->broker_count; i++) {
        kt_address address;
        if (kt_broker_address(&cluster->brokers[i], &address, NULL) != KT_OK)
            continue;
        kt_contact *contact = enter(contacts, &address);
        if (contact) /* without memory, the others must do */
            contact->id = cluster->brokers[i].id;
    }
    size_t kept = 0;
    for (size_t i = 0; i < contacts->count; i++) {
        if (contacts->items[i].is_seed || contacts->items[i].id >= 0)
            contacts->items[kept++] = contacts->items[i];
        else
            hang_up(&contacts->items[i]);
    }
    contacts->count = kept;
}

kt_contact *kt_contacts_idle(kt_contacts *contacts)
{
    kt_contact *best = NULL;
    for (size_t i = 0; i < contacts->count; i++) {
        kt_contact *contact = &contacts->items[i];
        if (contact->connection && !contact->is_asked &&
            kt_connection_can_send(contact->connection) && (!best || contact->since > best->since))
            best = contact;
    }
    return best;
}

void kt_contact_dismiss(kt_contacts *contacts, kt_contact *contact, const char *fault, int64_t now)
{
    if (fault) {
        kt_failure failure = {
            .address = contact->address, .broker_id = contact->id, .cause = KT_CAUSE_OTHER};
        snprintf(failure.detail, sizeof failure.detail, "%s", fault);
        kt_health_note_failure(&contacts->watch->health, &failure, now);
    }
    hang_up(contact);
    const kt_socket_settings *settings = &contacts->watch->settings->socket;
    int64_t rest = settings->reconnect_backoff_ms << contact->failures;
    if (rest > settings->reconnect_backoff_max_ms)
        rest = settings->reconnect_backoff_max_ms;
    contact->rest_until = now + (rest > LEAST_REST_MS ? rest : LEAST_REST_MS);
    if (contact->failures < MOST_DOUBLINGS)
        contact->failures++;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

int64_t kt_contacts_dial(kt_contacts *contacts, int64_t now)
{
    size_t open = 0;
    for (size_t i = 0; i < contacts->count; i++) {
        const kt_contact *contact = &contacts->items[i];
        if (contact->connection && now < contact->since + KT_HEDGE_MS)
            return contact->since + KT_HEDGE_MS;
        open += contact->connection != NULL;
    }
    int64_t again = KT_NEVER;
    for (size_t i = 0; open < KT_CONTACTS_MOST_OPEN && i < contacts->count; i++) {
        size_t at = (contacts->next + i) % contacts->count;
        kt_contact *contact = &contacts->items[at];
        if (contact->connection)
            continue;
        if (now < contact->rest_until) {
            again = earlier(again, contact->rest_until);
            continue;
        }
        contacts->next = at + 1;
        contact->connection = kt_connection_open(contacts->dialer, &contact->address, contact->id);
        contact->state = KT_CONNECTION_OPENING;
        contact->since = kt_now_ms(); /* resolving the name took time */
        if (!contact->connection)
            kt_contact_dismiss(contacts, contact, "out of memory", now);
        return now;
    }
    return again;
}

static int64_t given_up_at(const kt_contacts *contacts, const kt_contact *contact)
{
    if (contact->state == KT_CONNECTION_FAILED) /* right after its answer */
        return 0;
    if (contact->is_asked)
        return contact->since + contacts->watch->settings->request_timeout_ms;
    return contact->state == KT_CONNECTION_READY ? contact->since + IDLE_MS : KT_NEVER;
}

size_t kt_contacts_watch(kt_contacts *contacts, struct pollfd *fds, kt_contact **owners,
                         int64_t *deadline)
{
    size_t open = 0;
    for (size_t i = 0; i < contacts->count; i++) {
        kt_contact *contact = &contacts->items[i];
        if (!contact->connection)
            continue;
        fds[open] = kt_connection_pollfd(contact->connection);
        owners[open++] = contact;
        *deadline = earlier(*deadline, kt_connection_deadline(contact->connection));
        *deadline = earlier(*deadline, given_up_at(contacts, contact));
    }
    return open;
}

void kt_contact_ask(kt_contacts *contacts, kt_contact *contact, int16_t api_key, int16_t version,
                    const void *body, int64_t now)
{
    kt_error err;
    contact->header = kt_connection_header(contact->connection, api_key, version);
    kt_writer_clear(&contact->request);
    if (kt_request_write(&contact->request, &contact->header, body, &err) != KT_OK) {
        kt_contact_dismiss(contacts, contact, err.message, now);
        return;
    }
    struct iovec frame = {.iov_base = contact->request.data, .iov_len = contact->request.len};
    kt_connection_send(contact->connection, &frame, 1, true);
    contact->is_asked = true;
    contact->since = now;
}

bool kt_contact_advance(kt_contacts *contacts, kt_contact *contact, short revents, int64_t now,
                        kt_reader *answer)
{
    bool was_idle = contact->state != KT_CONNECTION_OPENING && !contact->is_asked;
    contact->state = kt_connection_advance(contact->connection, revents, now);
    if (contact->is_asked && kt_connection_receive(contact->connection, answer)) {
        contact->is_asked = false;
        contact->since = now;
        return true;
    }
    if (contact->state == KT_CONNECTION_FAILED) {
        if (!was_idle)
            kt_health_note_failure(&contacts->watch->health,
                                   kt_connection_failure(contact->connection), now);
        kt_contact_dismiss(contacts, contact, NULL, now);
    } else if (now >= given_up_at(contacts, contact)) {
        if (contact->is_asked)
            kt_contact_dismiss(contacts, contact, "no answer within request.timeout.ms", now);
        else
            hang_up(contact);
    }
    return false;
}
