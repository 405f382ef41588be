/*
 * The brokers that the directory may ask, and its connections to them. Its thread owns all of it.
 *
 * One connection usually serves. A contact takes one question at a time, and when it is slow the
 * next is dialled beside it, so a paused broker costs KT_HEDGE_MS rather than a request timeout.
 * The bootstrap addresses stay among the contacts, which is how a cluster that moved is found.
 */
#pragma once

#include "cluster/watch.h"
#include "transport/connection.h"

enum {
    KT_HEDGE_MS = 150,
    KT_CONTACTS_MOST_OPEN = 16,
};

typedef struct {
    kt_address address;
    int32_t id; /* -1 unless the cluster lists it */
    bool is_seed;
    kt_connection *connection; /* or NULL */
    kt_connection_state state;
    int64_t since;      /* when it was last dialled, asked or answered */
    int64_t rest_until; /* no dialling before */
    int failures;       /* since its last good answer */
    int fruitless;      /* answers in a row that did not help */

    bool is_asked;
    kt_request_header header;
    uint64_t serial;
    kt_writer request;
} kt_contact;

typedef struct {
    kt_watch *watch;
    kt_dialer *dialer;
    kt_contact *items;
    size_t count, capacity;
    size_t next; /* whose turn it is to be dialled */
} kt_contacts;

kt_status kt_contacts_init(kt_contacts *contacts, kt_watch *watch, kt_dialer *dialer,
                           kt_error *err);
void kt_contacts_destroy(kt_contacts *contacts);

/* Follows the cluster's list of brokers. It moves the contacts. */
void kt_contacts_update(kt_contacts *contacts, const kt_topology *cluster);

/* The one that can take a question and answered last, or NULL. */
kt_contact *kt_contacts_idle(kt_contacts *contacts);

/* Opens one more connection unless another deserves more time. Returns when to call again. */
int64_t kt_contacts_dial(kt_contacts *contacts, int64_t now);

/* Fills up to KT_CONTACTS_MOST_OPEN entries of each array, and brings `deadline` forward. */
size_t kt_contacts_watch(kt_contacts *contacts, struct pollfd *fds, kt_contact **owners,
                         int64_t *deadline);

/* These deal with their own failures. A frame is valid until the contact's next call. */
void kt_contact_ask(kt_contacts *contacts, kt_contact *contact, int16_t api_key, int16_t version,
                    const void *body, int64_t now);
bool kt_contact_advance(kt_contacts *contacts, kt_contact *contact, short revents, int64_t now,
                        kt_reader *answer);

/* Hangs up and lets it rest, so that another is asked. A `fault`, if given, is remembered. */
void kt_contact_dismiss(kt_contacts *contacts, kt_contact *contact, const char *fault, int64_t now);
