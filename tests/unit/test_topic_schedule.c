#include "producer/topics.h"

#include "base/clock.h"
#include "expect.h"
#include "seeded.h"

#include <stdio.h>

enum {
    TOPICS = 100,
    MAX_AGE_MS = 300000,
    WATCH_MS = 1000,
};

typedef struct {
    kt_settings settings;
    kt_topics topics;
    kt_topic *all[TOPICS];
    kt_topic_info info;
    kt_snapshot snapshot; /* of a healthy topic; never released */
} fixture;

/* No refresher runs, so each topic is entered and then given up on. */
static void open_fixture(fixture *f)
{
    *f = (fixture){.settings.producer.metadata_max_age_ms = MAX_AGE_MS,
                   .info = {.partition_count = 1, .available_count = 1},
                   .snapshot = {.references = TOPICS + 1, .cluster.topic = &f->info}};
    kt_topics_init(&f->topics, &f->settings, NULL);
    for (int i = 0; i < TOPICS; i++) {
        char name[16];
        snprintf(name, sizeof name, "t%d", i);
        EXPECT_ERROR(kt_topics_await(&f->topics, name, &(kt_patience){0}, NULL, &err), KT_ETIMEOUT,
                     "no metadata");
        f->all[i] = kt_topics_find(&f->topics, name);
    }
}

static void fetch(fixture *f, kt_topic *topic, int64_t at)
{
    topic->snapshot = &f->snapshot;
    topic->fetched_at = at;
    kt_topics_reschedule(&f->topics, topic);
}

static void expect_earliest_on_top(const fixture *f)
{
    for (int i = 0; i < TOPICS; i++)
        assert_true(f->topics.by_due[0]->due <= f->all[i]->due);
}

static void new_topics_are_fetched_in_order(void **state)
{
    (void)state;
    fixture f;
    open_fixture(&f);
    for (int i = 0; i < TOPICS; i++) {
        assert_ptr_equal(f.topics.by_due[0], f.all[i]);
        fetch(&f, f.all[i], 1);
    }
    kt_topics_destroy(&f.topics);
}

static void suspicion_brings_forward_the_topics_in_use(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int64_t now = kt_now_ms();
    fixture f;
    open_fixture(&f);
    for (int i = 0; i < 10 * TOPICS; i++) {
        kt_topic *topic = f.all[i % TOPICS];
        topic->used = random_below(&seed, 2);
        fetch(&f, topic, now - random_below(&seed, 1000));
        assert_int_equal(topic->due, topic->fetched_at + MAX_AGE_MS);
        expect_earliest_on_top(&f);
    }
    kt_topics_suspect(&f.topics);
    for (int i = 0; i < TOPICS; i++) {
        expect_earliest_on_top(&f);
        kt_topic *top = f.topics.by_due[0];
        assert_int_equal(top->due, top->fetched_at + (top->used ? WATCH_MS : MAX_AGE_MS));
        fetch(&f, top, now + MAX_AGE_MS);
    }
    kt_topics_destroy(&f.topics);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_topics_are_fetched_in_order),
        cmocka_unit_test(suspicion_brings_forward_the_topics_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
