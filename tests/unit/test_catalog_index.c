#include "broker/topics/catalog_private.h"

#include "expect.h"
#include "seeded.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    NAMES = 200
};

static kt_topic *make_topic(int number, uint64_t *seed)
{
    char name[16];
    snprintf(name, sizeof name, "t%c%d", number % 2 ? '.' : '_', number / 2);
    uint64_t id[2] = {random_bits(seed), random_bits(seed)};
    return kt_topic_new(kt_span_of(name), (const uint8_t *)id, kt_span_of(""));
}

static void expect_indexed(const kt_catalog *catalog, kt_topic *const *topics)
{
    size_t count = 0;
    for (int i = 0; i < NAMES; i++) {
        if (!topics[i])
            continue;
        count++;
        assert_ptr_equal(kt_catalog_find(catalog, kt_span_of(topics[i]->name)), topics[i]);
        assert_ptr_equal(kt_catalog_find_id(catalog, topics[i]->id), topics[i]);
    }
    assert_int_equal(kt_catalog_count(catalog), count);
}

/* One turn, which creates or deletes each topic with a chance of one in `odds`. */
static void change_some(kt_catalog *catalog, kt_topic **topics, int odds, uint64_t *seed)
{
    for (int i = 0; i < NAMES; i++) {
        if (random_below(seed, odds) != 0)
            continue;
        if (topics[i]) {
            topics[i]->changing = true;
        } else {
            assert_true(kt_catalog_reserve(catalog, catalog->arrival_count + 1));
            catalog->arrivals[catalog->arrival_count++] = topics[i] = make_topic(i, seed);
        }
    }
    kt_catalog_drop_changing(catalog);
    kt_catalog_admit(catalog);
    for (int i = 0; i < NAMES; i++) {
        if (!topics[i] || !topics[i]->changing)
            continue;
        assert_null(kt_catalog_find(catalog, kt_span_of(topics[i]->name)));
        assert_null(kt_catalog_find_id(catalog, topics[i]->id));
        kt_topic_free(topics[i]);
        topics[i] = NULL;
    }
}

static void exactly_the_living_topics_are_found(void **state)
{
    (void)state;
    uint64_t seed = 1;
    kt_topic *topics[NAMES] = {0};
    kt_catalog *catalog = calloc(1, sizeof *catalog);
    assert_non_null(catalog);
    for (int turn = 0; turn < 300; turn++) {
        change_some(catalog, topics, 1 << random_below(&seed, 9), &seed);
        expect_indexed(catalog, topics);
    }
    kt_catalog_close(catalog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(exactly_the_living_topics_are_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
