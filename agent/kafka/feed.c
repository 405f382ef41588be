#include "agent/kafka/feed.h"

#include "agent/kafka/subscription.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "base/throttle.h"

#include <stdlib.h>

enum {
    COMMIT_INTERVAL_MS = 100,
    LONGEST_UNPOLLED_MS = 1000, /* holding back costs a fetch, so a short wait goes without */
    REVOKE_WAIT_MS = 3000,      /* for what is under way, which a successor would repeat */
    FIRST_RETRY_MS = 100,
    LONGEST_RETRY_MS = 5000,
    QUIET_MS = 30000,
    MAX_UNSETTLED_CHUNKS = 65536,
    NS_PER_MS = 1000000,
};

typedef enum {
    ABOUT_FAILURE,
    ABOUT_TOPICS,
    ABOUT_COMMIT,
    ABOUT_VALUES,
    SUBJECTS
} subject;

struct kt_feed {
    kt_feed_plan plan;
    kt_config *config;
    kt_settings *settings;
    kt_subscription subscription;
    kt_bell *wake;
    kt_bell *stop;
    pthread_t thread;
    kt_journal journal;

    /* The thread's own. */
    kt_consumer *consumer;
    bool reading; /* it has had its share of the group since it last failed */
    bool uncommitted;
    int64_t commit_at;
    int64_t polled_at;
    int64_t renew_at;
    int64_t renew_ms; /* the next pause, while a topic is missing */
    int64_t retry_ms;
    int64_t get_ns; /* too short for the counter so far, as is the next */
    int64_t commit_ns;
    int64_t quiet_until[SUBJECTS];
    kt_undecodable undecodable;
    size_t undecodable_told;
};

static const kt_logger *logger_of(const kt_feed *feed)
{
    return &feed->plan.context->logger;
}

static bool may_warn(kt_feed *feed, subject about)
{
    return kt_throttle_allows(&feed->quiet_until[about], QUIET_MS);
}

/* Returns the pause, and doubles the next. */
static int64_t back_off(int64_t *next_ms)
{
    int64_t pause_ms = *next_ms;
    *next_ms = kt_sooner(2 * pause_ms, LONGEST_RETRY_MS);
    return pause_ms;
}

static void count_time(const kt_feed *feed, kt_counter timer, int64_t *spare_ns, int64_t since_ns)
{
    *spare_ns += kt_now_ns() - since_ns;
    kt_count(feed->plan.context->counters, timer, *spare_ns / NS_PER_MS);
    *spare_ns %= NS_PER_MS;
}

static void report_undecodable(kt_feed *feed, bool last)
{
    if (feed->undecodable.count == feed->undecodable_told ||
        !(last || may_warn(feed, ABOUT_VALUES)))
        return;
    feed->undecodable_told = feed->undecodable.count;
    kt_log(logger_of(feed), KT_LOG_WARNING,
           "undecodable records so far: %zu, passed on whole with the header " KT_UNDECODABLE_HEADER
           "; the latest: %s",
           feed->undecodable.count, feed->undecodable.latest.message);
}

static void commit(kt_feed *feed, bool last)
{
    feed->uncommitted |= kt_journal_settle(&feed->journal, feed->consumer);
    if (!last && (!feed->uncommitted || kt_now_ms() < feed->commit_at))
        return;
    kt_error err;
    int64_t since_ns = kt_now_ns();
    feed->uncommitted = kt_consumer_commit(feed->consumer, &err) != KT_OK;
    count_time(feed, KT_KAFKA_COMMIT_TIMER, &feed->commit_ns, since_ns);
    feed->commit_at = kt_deadline(COMMIT_INTERVAL_MS);
    if (feed->uncommitted && (last || may_warn(feed, ABOUT_COMMIT)))
        kt_log(logger_of(feed), KT_LOG_WARNING, "%s", err.message);
}

static void on_waiting(void *feed)
{
    kt_feed_wake(feed);
}

static void on_revoking(void *context)
{
    kt_feed *feed = context;
    int64_t deadline = kt_deadline(REVOKE_WAIT_MS);
    do {
        kt_bell_clear(feed->wake);
        feed->uncommitted |= kt_journal_settle(&feed->journal, feed->consumer);
    } while (feed->journal.count > 0 && !feed->journal.blocked && !kt_bell_rung(feed->stop) &&
             kt_now_ms() < deadline && kt_bell_wait(feed->wake, deadline));
    kt_feed_wake(feed); /* a ring that was cleared here may have had another reason */
}

static kt_status renew(kt_feed *feed, bool first, kt_error *err)
{
    kt_error missing;
    kt_status rc = kt_subscription_renew(&feed->subscription, feed->consumer, first, &missing, err);
    if (rc != KT_OK)
        return rc;
    if (missing.code == KT_OK) {
        /* New partitions of a known topic come by a rebalance. */
        feed->renew_at =
            feed->plan.pattern ? kt_deadline(feed->settings->metadata_max_age_ms) : KT_NEVER;
        return KT_OK;
    }
    feed->renew_at = kt_deadline(back_off(&feed->renew_ms));
    if (may_warn(feed, ABOUT_TOPICS))
        kt_log(logger_of(feed), KT_LOG_WARNING, "%s; waiting for it", missing.message);
    return KT_OK;
}

static kt_status pass_on(kt_feed *feed, const kt_consumed_batch *batch, kt_error *err)
{
    size_t known = feed->undecodable.count;
    kt_chunk *chunk = kt_events_make(feed->plan.rules, batch, &feed->undecodable);
    kt_journal_entry *entry = chunk ? kt_journal_add(&feed->journal, batch, chunk) : NULL;
    if (!entry) {
        kt_chunk_abandon(chunk);
        return kt_fail_nomem(err);
    }
    kt_count(feed->plan.context->counters, KT_EVENT_READ_FAIL,
             (int64_t)(feed->undecodable.count - known));
    kt_consumer_acknowledge(feed->consumer, batch->count);
    feed->plan.deliver(feed->plan.owner, chunk, entry);
    feed->retry_ms = FIRST_RETRY_MS;
    return KT_OK;
}

static kt_status poll_once(kt_feed *feed, bool room, kt_error *err)
{
    kt_consumed_batch batch;
    int64_t since_ns = kt_now_ns();
    kt_status rc;
    if ((rc = kt_consumer_hold_back(feed->consumer, !room, err)) != KT_OK ||
        (rc = kt_consumer_poll(feed->consumer, feed->plan.batch_size, 0, &batch, err)) != KT_OK)
        return rc;
    feed->polled_at = kt_now_ms();
    if (!feed->reading && kt_consumer_assigned(feed->consumer)) {
        feed->reading = true;
        kt_log(logger_of(feed), KT_LOG_INFO, "reading as a member of group '%s'",
               feed->settings->consumer.group_id);
    }
    if (batch.count == 0) {
        kt_count(feed->plan.context->counters, KT_KAFKA_EMPTY, room);
        return KT_OK;
    }
    rc = pass_on(feed, &batch, err);
    count_time(feed, KT_KAFKA_EVENT_GET_TIMER, &feed->get_ns, since_ns);
    return rc;
}

/* Does what is due, then waits until there may be more. */
static kt_status turn(kt_feed *feed, kt_error *err)
{
    kt_bell_clear(feed->wake);
    commit(feed, false);
    report_undecodable(feed, false);
    bool room = feed->journal.count < MAX_UNSETTLED_CHUNKS && feed->plan.has_room(feed->plan.owner);
    if (room && feed->journal.blocked)
        return kt_fail(err, KT_ECLOSED, "events were given up before they were safe");
    kt_status rc = kt_now_ms() >= feed->renew_at ? renew(feed, false, err) : KT_OK;

    int64_t unpolled_ms =
        kt_sooner(LONGEST_UNPOLLED_MS, feed->settings->consumer.max_poll_interval_ms / 3);
    if (rc == KT_OK && (room || kt_now_ms() >= feed->polled_at + unpolled_ms)) {
        rc = poll_once(feed, room, err);
        if (kt_consumer_has_waiting(feed->consumer))
            kt_feed_wake(feed);
    }
    int64_t due = kt_sooner(feed->renew_at, feed->polled_at + unpolled_ms);
    if (rc == KT_OK && !kt_bell_rung(feed->stop))
        (void)kt_bell_wait(feed->wake, feed->uncommitted ? kt_sooner(due, feed->commit_at) : due);
    return rc;
}

/* One consumer's life: until the stop, or a failure. */
static kt_status consume(kt_feed *feed, kt_error *err)
{
    kt_consumer_options options = {.deferred = {true, on_waiting, on_revoking, feed}};
    kt_status rc = kt_consumer_open(feed->config, &options, &feed->consumer, err);
    if (rc != KT_OK)
        return rc;
    feed->reading = false;
    feed->renew_ms = FIRST_RETRY_MS;
    rc = kt_bell_rung(feed->stop) ? KT_OK : renew(feed, true, err);
    while (rc == KT_OK && !kt_bell_rung(feed->stop))
        rc = turn(feed, err);
    commit(feed, true);
    kt_journal_void(&feed->journal);
    kt_consumer_close(feed->consumer);
    return rc;
}

static void *run(void *argument)
{
    kt_feed *feed = argument;
    kt_error err;
    feed->retry_ms = FIRST_RETRY_MS;
    while (consume(feed, &err) != KT_OK) {
        kt_count(feed->plan.context->counters, KT_EVENT_READ_FAIL, 1);
        if (may_warn(feed, ABOUT_FAILURE))
            kt_log(logger_of(feed), KT_LOG_WARNING, "%s; trying again from the last commit",
                   err.message);
        if (kt_bell_wait(feed->stop, kt_deadline(back_off(&feed->retry_ms))))
            break;
    }
    report_undecodable(feed, true);
    return NULL;
}

static kt_status prepare(kt_feed *feed, kt_error *err)
{
    const kt_feed_plan *plan = &feed->plan;
    kt_status rc;
    if (!(feed->config = kt_config_new()))
        return kt_fail_nomem(err);
    if ((rc = kt_kafka_client_configure(plan->client, KT_ROLE_CONSUMER, feed->config, err)) !=
            KT_OK ||
        (rc = kt_settings_resolve(feed->config, KT_ROLE_CONSUMER, &feed->settings, err)) != KT_OK)
        return rc;
    const kt_logger *logger = logger_of(feed);
    kt_config_set_log(feed->config, logger->level, logger->write, logger->context);
    feed->subscription = (kt_subscription){plan->client, feed->settings, plan->topics, NULL};
    if (plan->pattern)
        rc = kt_regex_compile(plan->pattern, &feed->subscription.pattern, err);
    return rc == KT_OK ? kt_bell_open(&feed->stop, err) : rc;
}

kt_status kt_feed_start(const kt_feed_plan *plan, kt_feed **out, kt_error *err)
{
    kt_feed *feed = *out = calloc(1, sizeof *feed);
    if (!feed)
        return kt_fail_nomem(err);
    feed->plan = *plan;
    kt_status rc = kt_bell_open(&feed->wake, err);
    kt_journal_init(&feed->journal, feed->wake);
    if (rc == KT_OK)
        rc = prepare(feed, err);
    if (rc == KT_OK)
        rc = kt_thread_start(&feed->thread, "kt-feed", run, feed, err);
    if (rc != KT_OK) {
        kt_feed_free(feed);
        *out = NULL;
    }
    return rc;
}

void kt_feed_wake(kt_feed *feed)
{
    kt_bell_ring(feed->wake);
}

void kt_feed_stop(kt_feed *feed)
{
    kt_bell_ring(feed->stop);
    kt_bell_ring(feed->wake);
    pthread_join(feed->thread, NULL);
}

void kt_feed_free(kt_feed *feed)
{
    kt_journal_free(&feed->journal);
    kt_regex_free(feed->subscription.pattern);
    kt_settings_free(feed->settings);
    kt_config_free(feed->config);
    kt_bell_close(feed->stop);
    kt_bell_close(feed->wake);
    free(feed);
}
