#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "interceptors/chain.h"
#include "tests/unit/plugin_fixtures.h"

#include <pthread.h>
#include <regex.h>
#include <stdlib.h>

static const kt_record plain = {.topic = "t", .value = {"v", 1}};

static void keep_line(void *context, kt_log_level level, const char *message)
{
    kt_buffer_printf(context, "%d %s;", level, message);
}

static kt_chain *open_chain(const kt_config *config, const char *classes)
{
    kt_chain *chain;
    assert_int_equal(kt_chain_open(config, classes, &chain, NULL), KT_OK);
    return chain;
}

static const kt_record *intercept(const kt_chain *chain, kt_draft *draft, const kt_record *record)
{
    kt_draft_init(draft, record);
    kt_chain_on_send(chain, draft);
    return kt_draft_record(draft);
}

/* An interceptor that notes each call, and puts its name on the value and in a header. */
typedef struct {
    const char *name;
    kt_buffer *calls;
    kt_status configure_result;
    kt_status send_result;
} spy;

static kt_status spy_configure(void *context, const kt_config *config, void **state, kt_error *err)
{
    (void)config;
    const spy *self = *state = context;
    kt_buffer_printf(self->calls, "configure %s;", self->name);
    return self->configure_result ? kt_fail(err, self->configure_result, "no") : KT_OK;
}

static kt_status spy_send(void *state, kt_draft *draft, kt_error *err)
{
    const spy *self = state;
    assert_int_equal(kt_draft_prefix_value(draft, kt_text(self->name)), KT_OK);
    assert_int_equal(kt_draft_add_header(draft, self->name, kt_text(NULL)), KT_OK);
    if (self->send_result == KT_OK)
        return KT_OK;
    assert_int_equal(kt_draft_set_topic(draft, "elsewhere"), KT_OK);
    assert_int_equal(kt_draft_remove_headers(draft, "a"), KT_OK);
    return kt_fail(err, self->send_result, "broken");
}

static void spy_acknowledge(void *state, const kt_report *report)
{
    const spy *self = state;
    kt_buffer_printf(self->calls, "ack %s %d;", self->name, (int)report->offset);
}

static void spy_close(void *state)
{
    const spy *self = state;
    kt_buffer_printf(self->calls, "close %s;", self->name);
}

static void register_spies(kt_config *config, spy *spies, size_t count)
{
    for (spy *s = spies; s < spies + count; s++) {
        kt_interceptor calls = {sizeof calls,    s,        spy_configure, spy_send,
                                spy_acknowledge, spy_close};
        assert_int_equal(kt_config_register_interceptor(config, s->name, &calls, NULL), KT_OK);
    }
}

static void an_empty_list_makes_no_chain(void **state)
{
    assert_null(open_chain(*state, NULL));
    assert_null(open_chain(*state, " , "));
    kt_chain_close(NULL);
}

static void every_call_goes_in_list_order(void **state)
{
    kt_buffer calls = {0};
    spy spies[] = {{.name = "a", .calls = &calls}, {.name = "b", .calls = &calls}};
    register_spies(*state, spies, KT_COUNT(spies));
    kt_interceptor idle = {.size = sizeof idle};
    assert_int_equal(kt_config_register_interceptor(*state, "idle", &idle, NULL), KT_OK);

    kt_chain *chain = open_chain(*state, "b, idle ,a");
    kt_draft draft;
    assert_bytes(intercept(chain, &draft, &plain)->value, "abv");
    kt_chain_on_acknowledgement(chain, &(kt_report){.offset = 5});
    kt_chain_close(chain);
    assert_string_equal(kt_buffer_text(&calls),
                        "configure b;configure a;ack b 5;ack a 5;close b;close a;");
    kt_draft_release(&draft);
    kt_buffer_free(&calls);
}

static void a_failing_interceptor_is_undone_and_logged(void **state)
{
    kt_buffer calls = {0};
    spy spies[] = {{.name = "a", .calls = &calls},
                   {.name = "bad", .calls = &calls, .send_result = KT_EIO},
                   {.name = "c", .calls = &calls}};
    register_spies(*state, spies, KT_COUNT(spies));
    kt_config_set_log(*state, KT_LOG_WARNING, keep_line, &calls);

    kt_chain *chain = open_chain(*state, "a,bad,c");
    kt_draft draft;
    const kt_record *record = intercept(chain, &draft, &plain);
    assert_string_equal(record->topic, "t");
    assert_bytes(record->value, "cav");
    assert_int_equal(record->header_count, 2);
    assert_string_equal(record->headers[0].name, "a");
    assert_string_equal(record->headers[1].name, "c");
    assert_contains(kt_buffer_text(&calls),
                    "1 interceptor bad was skipped for a record of topic t: broken;");
    kt_draft_release(&draft);
    kt_chain_close(chain);

    chain = open_chain(*state, "bad");
    assert_ptr_equal(intercept(chain, &draft, &plain)->value.data, plain.value.data);
    assert_false(kt_draft_owns_payload(&draft));
    kt_draft_release(&draft);
    kt_chain_close(chain);
    kt_buffer_free(&calls);
}

static void a_failed_configure_closes_those_before_it(void **state)
{
    kt_buffer calls = {0};
    spy spies[] = {{.name = "a", .calls = &calls},
                   {.name = "bad", .calls = &calls, .configure_result = KT_ECONFIG},
                   {.name = "c", .calls = &calls}};
    register_spies(*state, spies, KT_COUNT(spies));
    kt_chain *chain;
    kt_error err;
    assert_int_equal(kt_chain_open(*state, "a,bad,c", &chain, &err), KT_ECONFIG);
    assert_null(chain);
    assert_string_equal(err.message, "interceptor.classes: bad: no");
    assert_string_equal(kt_buffer_text(&calls), "configure a;configure bad;close a;");
    kt_buffer_free(&calls);
}

static void timestamp_prefixes_values_but_not_tombstones(void **state)
{
    kt_chain *chain = open_chain(*state, "timestamp");
    kt_draft draft;
    int64_t before = kt_epoch_ms();
    kt_bytes value = intercept(chain, &draft, &plain)->value;
    kt_span digits = {value.data, value.len - 2};
    int64_t stamp;
    assert_true(kt_parse_int(digits, before, kt_epoch_ms(), &stamp));
    assert_memory_equal(digits.at + digits.len, ",v", 2);
    assert_true(kt_draft_owns_payload(&draft));
    kt_draft_release(&draft);

    assert_null(intercept(chain, &draft, &(kt_record){.topic = "t"})->value.data);
    kt_draft_release(&draft);
    kt_chain_close(chain);
}

static void header_adds_the_configured_headers_in_order(void **state)
{
    kt_chain *chain;
    kt_error err;
    assert_int_equal(kt_chain_open(*state, "header", &chain, &err), KT_ECONFIG);
    assert_contains(err.message, "set kt.interceptor.header.NAME=VALUE");

    kt_config_set(*state, "kt.interceptor.header.zone.name", "eu", NULL);
    kt_config_set(*state, "acks", "1", NULL);
    kt_config_set(*state, "kt.interceptor.header.app", "", NULL);
    chain = open_chain(*state, "header");
    kt_draft draft;
    const kt_record *record = intercept(chain, &draft, &plain);
    assert_int_equal(record->header_count, 2);
    assert_int_equal(record->header_size, sizeof(kt_header));
    assert_string_equal(record->headers[0].name, "zone.name");
    assert_bytes(record->headers[0].value, "eu");
    assert_bytes(record->headers[1].value, "");
    kt_draft_release(&draft);
    kt_chain_close(chain);
}

static void a_mistyped_property_is_refused(void **state)
{
    kt_chain *chain;
    kt_error err;
    kt_config_set(*state, "kt.interceptor.recordid.header", "id", NULL);
    assert_int_equal(kt_chain_open(*state, "record-id", &chain, &err), KT_ECONFIG);
    assert_contains(err.message, "kt.interceptor.record-id.header");
}

static void a_property_without_its_interceptor_gets_a_warning(void **state)
{
    kt_buffer log = {0};
    kt_config_set_log(*state, KT_LOG_WARNING, keep_line, &log);
    kt_config_set(*state, "kt.interceptor.header.app", "billing", NULL);
    assert_null(open_chain(*state, NULL));
    assert_contains(kt_buffer_text(&log), "kt.interceptor.header.app: ignored");
    kt_buffer_clear(&log);
    kt_chain_close(open_chain(*state, "header"));
    assert_string_equal(kt_buffer_text(&log), "");
    kt_buffer_free(&log);
}

static void record_id_keeps_an_id_that_is_there(void **state)
{
    kt_config_set(*state, "kt.interceptor.record-id.header", "id", NULL);
    kt_chain *chain = open_chain(*state, "record-id,record-id");
    kt_draft draft;
    const kt_record *record = intercept(chain, &draft, &plain);
    assert_int_equal(record->header_count, 1);
    assert_string_equal(record->headers[0].name, "id");
    kt_draft_release(&draft);
    kt_chain_close(chain);
}

enum {
    SENDERS = 4,
    RECORDS_EACH = 1000
};
typedef char uuid[37];

typedef struct {
    pthread_t thread;
    const kt_chain *chain;
    uuid *ids;
} sender;

static void *send_records(void *arg)
{
    const sender *self = arg;
    for (int i = 0; i < RECORDS_EACH; i++) {
        kt_draft draft;
        kt_bytes id = intercept(self->chain, &draft, &plain)->headers[0].value;
        snprintf(self->ids[i], sizeof(uuid), "%.*s", (int)id.len, (const char *)id.data);
        kt_draft_release(&draft);
        kt_chain_on_acknowledgement(self->chain, &(kt_report){.status = i % 4 ? KT_OK : KT_EFULL});
    }
    return NULL;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void ids_and_counts_hold_across_threads_and_producers(void **state)
{
    static uuid ids[SENDERS * RECORDS_EACH];
    kt_buffer log = {0};
    kt_config_set_log(*state, KT_LOG_INFO, keep_line, &log);
    kt_chain *chains[] = {open_chain(*state, "record-id,counter"), open_chain(*state, "record-id")};
    sender senders[SENDERS];
    for (size_t i = 0; i < SENDERS; i++) {
        senders[i] = (sender){.chain = chains[i % 2], .ids = ids + i * RECORDS_EACH};
        assert_int_equal(pthread_create(&senders[i].thread, NULL, send_records, &senders[i]), 0);
    }
    for (size_t i = 0; i < SENDERS; i++)
        pthread_join(senders[i].thread, NULL);
    kt_chain_close(chains[0]);
    kt_chain_close(chains[1]);
    assert_string_equal(kt_buffer_text(&log), "2 counter: 1500 succeeded, 500 failed;");
    kt_buffer_free(&log);

    regex_t shape;
    const char *pattern = "^[0-9a-f]{8}-[0-9a-f]{4}-8[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$";
    assert_int_equal(regcomp(&shape, pattern, REG_EXTENDED | REG_NOSUB), 0);
    qsort(ids, KT_COUNT(ids), sizeof(uuid), compare_ids);
    for (size_t i = 1; i < KT_COUNT(ids); i++) {
        assert_int_equal(regexec(&shape, ids[i], 0, NULL, 0), 0);
        assert_string_not_equal(ids[i - 1], ids[i]);
    }
    regfree(&shape);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONFIG_TEST(an_empty_list_makes_no_chain),
        CONFIG_TEST(every_call_goes_in_list_order),
        CONFIG_TEST(a_failing_interceptor_is_undone_and_logged),
        CONFIG_TEST(a_failed_configure_closes_those_before_it),
        CONFIG_TEST(timestamp_prefixes_values_but_not_tombstones),
        CONFIG_TEST(header_adds_the_configured_headers_in_order),
        CONFIG_TEST(a_mistyped_property_is_refused),
        CONFIG_TEST(a_property_without_its_interceptor_gets_a_warning),
        CONFIG_TEST(record_id_keeps_an_id_that_is_there),
        CONFIG_TEST(ids_and_counts_hold_across_threads_and_producers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
