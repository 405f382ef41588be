#include "producer/direct/sender.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

/* For batches in flight whose records have been reported already. */
static const kt_error closed = {KT_ECLOSED, "the producer was closed"};

static bool reserve_polls(kt_sender *sender, size_t links)
{
    return kt_array_reserve(&sender->polls, &sender->poll_capacity, links + 1,
                            sizeof *sender->polls);
}

bool kt_sender_init(kt_sender *sender)
{
    kt_slots_init(sender);
    sender->polled_at = kt_now_ms();
    return reserve_polls(sender, 0);
}

void kt_sender_free(kt_sender *sender)
{
    for (size_t i = 0; i < sender->link_count; i++) {
        kt_link_disconnect(sender, sender->links[i], &closed);
        kt_link_free(sender->links[i]);
    }
    kt_slots_free(sender);
    free(sender->links);
    free(sender->polls);
}

static void readdress(kt_sender *sender, kt_link *link, const kt_leader *broker)
{
    kt_error cause;
    kt_fail(&cause, KT_EUNREACHABLE, "broker %" PRId32 " moved from %s to %s", broker->id,
            link->broker.address.text, broker->address.text);
    kt_link_disconnect(sender, link, &cause);
    link->broker = *broker;
    link->paused_until = link->backoff_ms = 0;
}

kt_link *kt_sender_link(kt_sender *sender, const kt_leader *broker)
{
    for (size_t i = 0; i < sender->link_count; i++) {
        kt_link *link = sender->links[i];
        if (link->broker.id != broker->id)
            continue;
        if (strcmp(link->broker.address.text, broker->address.text) != 0)
            readdress(sender, link, broker);
        return link;
    }
    size_t count = sender->link_count + 1;
    if (!reserve_polls(sender, count) ||
        !kt_array_reserve(&sender->links, &sender->link_capacity, count, sizeof(kt_link *)))
        return NULL;
    kt_link *link = kt_link_new(broker);
    if (link)
        sender->links[sender->link_count++] = link;
    return link;
}

/* Also forgets the brokers that lead nothing of ours any more. */
static int64_t transmit(kt_sender *sender)
{
    int64_t soonest = KT_NEVER;
    size_t kept = 0;
    for (size_t i = 0; i < sender->link_count; i++) {
        kt_link *link = sender->links[i];
        soonest = kt_sooner(soonest, kt_link_transmit(sender, link));
        if (link->connection || link->slot_count)
            sender->links[kept++] = link;
        else
            kt_link_free(link);
    }
    sender->link_count = kept;
    return soonest;
}

static int64_t give_up(kt_sender *sender)
{
    kt_slots_abandon(sender);
    for (size_t i = 0; i < sender->link_count; i++)
        kt_link_disconnect(sender, sender->links[i], &closed);
    sender->progressed = true;
    return sender->unplaced ? kt_deadline(KT_STARVED_PAUSE_MS) : KT_NEVER;
}

static int64_t advance(kt_sender *sender)
{
    /* Threads that wait for memory can then fill batches while this one writes. */
    if (sender->progressed)
        sender->host.settle(sender->host.owner);
    sender->unreviewed = false;
    int64_t review_at = kt_slots_review(sender);
    int64_t transmit_at = transmit(sender);
    if (sender->unreviewed || kt_slots_is_outdated(sender))
        return 0;
    return kt_sooner(review_at, transmit_at);
}

int64_t kt_sender_turn(kt_sender *sender, kt_orders orders)
{
    sender->hurry = orders.hurry;
    sender->progressed = false;
    for (size_t i = 0; i < sender->link_count; i++)
        kt_link_receive(sender, sender->links[i], sender->polls[i].revents);
    int64_t next = orders.abandon ? give_up(sender) : advance(sender);
    sender->host.settle(sender->host.owner);
    return next;
}

void kt_sender_sleep(kt_sender *sender, int64_t until)
{
    size_t count = sender->link_count;
    for (size_t i = 0; i < count; i++) {
        const kt_connection *connection = sender->links[i]->connection;
        sender->polls[i] =
            connection ? kt_connection_pollfd(connection) : (struct pollfd){.fd = -1};
        sender->polls[i].revents = 0;
    }
    struct pollfd *wake = &sender->polls[count];
    *wake = (struct pollfd){.fd = sender->wake_fd, .events = POLLIN};

    int timeout_ms = until == KT_NEVER ? -1 : kt_time_left(until, INT32_MAX);
    bool dozing = timeout_ms != 0 && kt_accumulator_doze(sender->accumulator, until);
    int ready = poll(sender->polls, count + 1, dozing ? timeout_ms : 0);
    if (timeout_ms != 0)
        kt_accumulator_awake(sender->accumulator);
    /* A poll that failed has not shown what has arrived. */
    if (ready >= 0)
        sender->polled_at = kt_now_ms();
    eventfd_t wakes;
    if (wake->revents)
        eventfd_read(sender->wake_fd, &wakes);
}
