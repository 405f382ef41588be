/* When the producer calls the application, and what it may do then. Also run by tests/system. */
#include "tests/unit/producer_rig.h"

#include "base/buffer.h"

/* One letter for each call, in order. The tests send one record at a time. */
static kt_buffer calls;

static kt_status route_by_key(void *state, kt_draft *draft, kt_error *err)
{
    (void)state, (void)err;
    kt_buffer_putc(&calls, 's');
    return kt_draft_set_key(draft, kt_text("3"));
}

static void note_acknowledgement(void *state, const kt_report *report)
{
    (void)state;
    kt_buffer_putc(&calls, report->status == KT_OK ? 'a' : 'f');
}

static void note_interceptor_close(void *state)
{
    (void)state;
    kt_buffer_putc(&calls, 'I');
}

static kt_status partition_from_key(void *state, const kt_record *record, const kt_cluster *cluster,
                                    int32_t *partition, kt_error *err)
{
    (void)state;
    kt_buffer_putc(&calls, 'p');
    if (!record->value.data)
        return kt_fail(err, KT_EPLUGIN, "no tombstones here");
    *partition = (*(const char *)record->key.data - '0') % kt_cluster_partition_count(cluster);
    return KT_OK;
}

static void note_partitioner_close(void *state)
{
    (void)state;
    kt_buffer_putc(&calls, 'P');
}

static void note_callback(void *context, const kt_report *report)
{
    kt_buffer_putc(&calls, 'c');
    rig_on_report(context, report);
}

static void open_with_plugins(rig *r)
{
    const kt_interceptor interceptor = {.size = sizeof interceptor,
                                        .on_send = route_by_key,
                                        .on_acknowledgement = note_acknowledgement,
                                        .close = note_interceptor_close};
    const kt_partitioner partitioner = {.size = sizeof partitioner,
                                        .partition = partition_from_key,
                                        .close = note_partitioner_close};
    kt_buffer_clear(&calls);
    assert_int_equal(kt_config_register_interceptor(r->config, "i", &interceptor, NULL), KT_OK);
    assert_int_equal(kt_config_register_partitioner(r->config, "p", &partitioner, NULL), KT_OK);
    rig_open(r, "interceptor.classes", "i", "partitioner.class", "p", NULL);
}

static void plugins_run_once_in_javas_order(void **state)
{
    rig *r = *state;
    open_with_plugins(r);
    fate chosen = {0};
    fate explicit = {0};
    kt_record records[] = {rig_record(r, &chosen), rig_record_for(r, 1, &explicit)};
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(kt_producer_send_batch(r->producer, &records[i], 1, sizeof *records,
                                                KT_SEND_NO_COPY, note_callback, r, NULL, NULL),
                         KT_OK);
        rig_await_reports(r, i + 1);
    }
    assert_int_equal(kt_producer_close(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    assert_int_equal(kt_producer_close(r->producer, 0, NULL), KT_OK);
    assert_string_equal(kt_buffer_text(&calls), "spacsacIP");
    assert_int_equal(chosen.report.partition, 3);
    assert_int_equal(chosen.report.key_len, 1);
    assert_int_equal(explicit.report.partition, 1);
}

static void a_refusal_reaches_interceptors_but_not_the_callback(void **state)
{
    rig *r = *state;
    open_with_plugins(r);
    kt_record records[] = {{.topic = r->topic}, rig_record(r, NULL)};
    size_t accepted;
    kt_error err;
    assert_int_equal(kt_producer_send_batch(r->producer, records, 2, sizeof *records, 0,
                                            note_callback, r, &accepted, &err),
                     KT_EPLUGIN);
    assert_int_equal(accepted, 0);
    rig_assert_contains(err.message, "no tombstones here");
    assert_int_equal(kt_producer_close(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    assert_string_equal(kt_buffer_text(&calls), "spfIP");
}

static kt_status from_callback[4];

static void try_everything(void *context, const kt_report *report)
{
    rig *r = context;
    kt_record record = rig_record(r, NULL);
    static const char half_the_buffer[6000];
    from_callback[0] = kt_producer_flush(r->producer, KT_FOREVER, NULL);
    from_callback[1] = kt_producer_send_sync(r->producer, &record, sizeof record, NULL, 0, NULL);
    record.value = (kt_bytes){half_the_buffer, sizeof half_the_buffer};
    from_callback[2] = rig_try_send(r, record, NULL);
    from_callback[3] = rig_try_send(r, record, NULL);
    rig_on_report(r, report);
}

static void a_callback_may_send_but_never_waits(void **state)
{
    rig *r = *state;
    rig_open(r, "buffer.memory", "10000", NULL);
    kt_record record = rig_record(r, NULL);
    assert_int_equal(kt_producer_send(r->producer, &record, sizeof record, try_everything, r, NULL),
                     KT_OK);
    rig_await_reports(r, 2);
    assert_int_equal(from_callback[0], KT_ESTATE);
    assert_int_equal(from_callback[1], KT_ESTATE);
    assert_int_equal(from_callback[2], KT_OK);
    assert_int_equal(from_callback[3], KT_EFULL);
}

static void send_then_close(void *context, const kt_report *report)
{
    rig *r = context;
    rig_try_send(r, rig_record(r, report->tag), NULL);
    kt_producer_close(r->producer, KT_FOREVER, NULL);
}

static void close_inside_a_callback_gives_up_at_once(void **state)
{
    rig *r = *state;
    /* The first record fills a batch and leaves. The second lingers, however late close comes. */
    static const char over_a_batch[2000];
    rig_open(r, "linger.ms", "60000", "batch.size", "1000", NULL);
    fate left_over = {0};
    kt_record record = rig_record(r, &left_over);
    record.value = (kt_bytes){over_a_batch, sizeof over_a_batch};
    assert_int_equal(
        kt_producer_send(r->producer, &record, sizeof record, send_then_close, r, NULL), KT_OK);
    rig_await_reports(r, 1);
    rig_assert_fate(&left_over, KT_ECLOSED, KT_NOT_WRITTEN);
    assert_int_equal(rig_try_send(r, record, NULL), KT_ECLOSED);
}

static void send_another(void *context, const kt_report *report)
{
    rig *r = context;
    kt_record record = rig_record(r, NULL);
    rig_on_report(r, report);
    kt_producer_send(r->producer, &record, sizeof record, send_another, r, NULL);
}

static void flush_does_not_wait_for_later_records(void **state)
{
    rig *r = *state;
    rig_open(r, NULL);
    fate first = {0};
    kt_record record = rig_record(r, &first);
    assert_int_equal(kt_producer_send(r->producer, &record, sizeof record, send_another, r, NULL),
                     KT_OK);
    for (int i = 0; i < 3; i++)
        assert_int_equal(kt_producer_flush(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    rig_assert_fate(&first, KT_OK, KT_WRITTEN);
    assert_int_equal(kt_producer_close(r->producer, RIG_WAIT_MS, NULL), KT_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(plugins_run_once_in_javas_order),
        rig_test(a_refusal_reaches_interceptors_but_not_the_callback),
        rig_test(a_callback_may_send_but_never_waits),
        rig_test(close_inside_a_callback_gives_up_at_once),
        rig_test(flush_does_not_wait_for_later_records),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    kt_buffer_free(&calls);
    return failures;
}
