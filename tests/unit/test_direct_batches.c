/* Whatever goes into a lane comes out on the wire and in the reports, once and in order. */
#include "base/error.h"
#include "lane_rig.h"
#include "seeded.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define RECORDS 600
#define FIRST_OFFSET 5000

static lane_rig rig;
static uint64_t seed;
static kt_parcel sent[RECORDS];
static kt_header headers[3];
static size_t read_back, next_report;
static kt_refund refunded;
static int failing_one_in; /* of the allocations; 0 for none */

/* The linker sends the pool's allocations here. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_malloc(size_t size)
{
    return failing_one_in && random_below(&seed, failing_one_in) == 0 ? NULL : real_malloc(size);
}

static void listen_to(void *context, const kt_report *report)
{
    (void)context;
    (void)report;
}

static kt_bytes random_field(int most)
{
    if (random_below(&seed, 8) == 0)
        return random_below(&seed, 2) ? (kt_bytes){0} : rig_text(0);
    return rig_text((size_t)random_below(&seed, random_below(&seed, 40) ? 150 : most));
}

static void invent_records(void)
{
    static char contexts[2];
    headers[0] = (kt_header){"name", rig_text(70)};
    headers[1] = (kt_header){"", {0}};
    headers[2] = (kt_header){"long", rig_text(700)};
    for (size_t i = 0; i < RECORDS; i++) {
        kt_record *record = &sent[i].record;
        sent[i] = plain_parcel(3, 0);
        record->key = random_field(2000);
        record->value = random_field(80000);
        record->timestamp_ms = (int64_t)i * 15 + random_below(&seed, 100);
        if (random_below(&seed, 20) == 0)
            record->timestamp_ms = (int64_t)(random_bits(&seed) >> (1 + random_below(&seed, 63)));
        record->headers = headers;
        record->header_count = random_below(&seed, 4) ? 0 : (size_t)random_below(&seed, 4);
        sent[i].ticket = (kt_ticket){
            .on_report = random_below(&seed, 3) ? listen_to : NULL,
            .context = &contexts[random_below(&seed, 5) == 0],
            .tag = &sent[i],
            .key_len = random_below(&seed, 1000) - 1,
            .value_len = random_below(&seed, 1000) - 1,
            .charge = 48 + (uint32_t)random_below(&seed, 1000),
            .generation = (uint32_t)random_below(&seed, 2),
        };
    }
}

static void assert_same_bytes(kt_record_bytes got, kt_bytes wanted)
{
    assert_int_equal(got.data == NULL, wanted.data == NULL);
    assert_int_equal(got.len, wanted.len);
    assert_true(got.len == 0 || memcmp(got.data, wanted.data, got.len) == 0);
}

static void check_records(kt_direct_batch *batch)
{
    kt_record_reader reader = lane_rig_seal(&rig, batch);
    int64_t newest = -1, index = 0;
    for (kt_batch_record got; kt_record_next(&reader, &got); index++) {
        const kt_record *wanted = &sent[read_back++].record;
        assert_int_equal(got.offset, index);
        assert_int_equal(got.timestamp, wanted->timestamp_ms);
        assert_same_bytes(got.key, wanted->key);
        assert_same_bytes(got.value, wanted->value);
        assert_int_equal(got.header_count, wanted->header_count);
        kt_record_bytes name, value;
        for (size_t i = 0; kt_record_next_header(&got.headers, &name, &value); i++) {
            assert_same_bytes(name, kt_text(wanted->headers[i].name));
            assert_same_bytes(value, wanted->headers[i].value);
        }
        newest = got.timestamp > newest ? got.timestamp : newest;
    }
    assert_null(reader.failed);
    assert_int_equal(rig.header.max_timestamp, newest);
}

static void skip_unheard(void)
{
    while (next_report < RECORDS && !sent[next_report].ticket.on_report)
        next_report++;
}

static void check_report(void *owner, const kt_ticket *ticket, kt_report *report)
{
    (void)owner;
    skip_unheard();
    assert_memory_equal(ticket, &sent[next_report].ticket, sizeof *ticket);
    assert_int_equal(report->offset, FIRST_OFFSET + next_report);
    assert_int_equal(report->timestamp_ms, sent[next_report].record.timestamp_ms);
    assert_int_equal(report->partition, 3);
    assert_string_equal(report->topic, rig_route.name);
    assert_string_equal(report->message, "");
    kt_refund_add(&refunded, ticket);
    next_report++;
}

static void count_unheard(void *owner, const kt_refund *charges, kt_status status)
{
    (void)owner;
    (void)status;
    refunded.bytes[0] += charges->bytes[0];
    refunded.bytes[1] += charges->bytes[1];
}

static void report_batch(kt_direct_batch *batch)
{
    kt_batch_verdict verdict = {.outcome = KT_WRITTEN,
                                .base_offset = FIRST_OFFSET + (int64_t)read_back - batch->count,
                                .append_time_ms = -1};
    kt_engine_host host = {.deliver = check_report, .deliver_unheard = count_unheard};
    kt_direct_batch_report(batch, &verdict, &host);
}

/* Splits and seals at random, as retries would, and returns what must go before the lane's next. */
static kt_direct_batch *take_turn(kt_direct_batch *batch)
{
    kt_direct_batch *rest = batch->next;
    if (random_below(&seed, 2) && !kt_direct_batch_seal(batch, rig.pool))
        return batch;
    if (batch->count > 1 && random_below(&seed, 3) == 0) {
        int64_t created_at = batch->created_at;
        kt_direct_batch *halves = kt_direct_batch_split(batch, rig.pool);
        if (!halves)
            return batch;
        assert_true(halves->count > 0 && halves->next->count > 0);
        assert_int_equal(halves->next->created_at, created_at);
        halves->next->next = rest;
        return halves;
    }
    int failing = failing_one_in;
    failing_one_in = 0;
    batch->producer_id = random_below(&seed, 1000) - 1;
    batch->producer_epoch = (int16_t)random_below(&seed, 1000);
    batch->base_sequence = random_below(&seed, 1000);
    check_records(batch);
    report_batch(batch);
    kt_direct_batch_release(batch, rig.pool);
    failing_one_in = failing;
    return rest;
}

static void round_trip(kt_compression compression, int64_t batch_size, int fail_one_in)
{
    /* With no memory to keep, the pool allocates every tile, and so can fail at every one. */
    lane_rig_open(&rig, (kt_producer_settings){.compression = compression,
                                               .batch_size = batch_size,
                                               .buffer_memory = fail_one_in ? 1 : 0});
    invent_records();
    read_back = next_report = 0;
    refunded = (kt_refund){0};
    failing_one_in = fail_one_in;
    for (size_t done = 0; done < RECORDS;)
        done += kt_accumulator_append(rig.accumulator, &rig_route, sent + done, RECORDS - done);
    kt_lane *lane = kt_accumulator_next_stirred(rig.accumulator);
    for (kt_direct_batch *batch; (batch = kt_lane_take(lane));) {
        if (compression == KT_COMPRESSION_NONE && batch->count > 1)
            assert_true(kt_direct_batch_size(batch) <= (size_t)batch_size);
        while (batch)
            batch = take_turn(batch);
    }
    failing_one_in = 0;

    kt_refund charged = {0};
    for (size_t i = 0; i < RECORDS; i++)
        kt_refund_add(&charged, &sent[i].ticket);
    assert_memory_equal(&refunded, &charged, sizeof charged);
    skip_unheard();
    assert_int_equal(next_report, RECORDS);
    assert_int_equal(read_back, RECORDS);
    lane_rig_close(&rig);
}

static void round_trips(int fail_one_in)
{
    static const int64_t sizes[] = {0, 700, 16384, 1000000};
    for (int codec = KT_COMPRESSION_NONE; codec <= KT_COMPRESSION_ZSTD; codec++)
        for (size_t i = 0; i < KT_COUNT(sizes); i++)
            round_trip((kt_compression)codec, sizes[i], fail_one_in);
}

static void records_survive_every_codec_size_and_split(void **state)
{
    (void)state;
    seed = 1;
    round_trips(0);
}

static void a_failed_allocation_loses_nothing(void **state)
{
    (void)state;
    seed = 2;
    round_trips(8);
}

static kt_direct_batch *batch_of(const kt_parcel *parcels, size_t count)
{
    assert_int_equal(kt_accumulator_append(rig.accumulator, &rig_route, parcels, count), count);
    return kt_lane_take(kt_accumulator_next_stirred(rig.accumulator));
}

/* Lengths, delays and indexes each cross the points where their varints grow. */
static void numbers_of_every_width_are_encoded(void **state)
{
    (void)state;
    enum {
        COUNT = 8300,
        WINDOW = 150
    };
    lane_rig_open(&rig, (kt_producer_settings){.batch_size = 4 << 20, .max_request_size = 4 << 20});
    static kt_parcel parcels[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        parcels[i] = plain_parcel(0, i / WINDOW == 1 ? 8200 - i % WINDOW : i % WINDOW);
        parcels[i].record.key = rig_text(i % 67);
        parcels[i].record.timestamp_ms = i % 2 ? (int64_t)i : 0;
    }
    kt_direct_batch *batch = batch_of(parcels, COUNT);
    kt_record_reader reader = lane_rig_seal(&rig, batch);
    for (size_t i = 0; i < COUNT; i++) {
        kt_batch_record got;
        assert_true(kt_record_next(&reader, &got));
        assert_int_equal(got.offset, i);
        assert_int_equal(got.timestamp, parcels[i].record.timestamp_ms);
        assert_same_bytes(got.key, parcels[i].record.key);
        assert_same_bytes(got.value, parcels[i].record.value);
    }
    kt_direct_batch_release(batch, rig.pool);
    lane_rig_close(&rig);
}

static size_t packed_size(kt_compression compression, int level, kt_bytes (*sample)(size_t))
{
    lane_rig_open(&rig,
                  (kt_producer_settings){.compression = compression, .compression_level = level});
    kt_parcel parcel = plain_parcel(0, 0);
    parcel.record.value = sample(30000);
    kt_direct_batch *batch = batch_of(&parcel, 1);
    lane_rig_seal(&rig, batch);
    assert_int_equal(kt_batch_codec(&rig.header), sample == rig_text ? compression : 0);
    kt_direct_batch_release(batch, rig.pool);
    lane_rig_close(&rig);
    return rig.header.size;
}

static void levels_count_and_noise_goes_plain(void **state)
{
    (void)state;
    assert_true(packed_size(KT_COMPRESSION_GZIP, 9, rig_text) <
                packed_size(KT_COMPRESSION_GZIP, 1, rig_text));
    assert_true(packed_size(KT_COMPRESSION_ZSTD, 12, rig_text) <
                packed_size(KT_COMPRESSION_ZSTD, -5, rig_text));
    size_t fast = packed_size(KT_COMPRESSION_LZ4, 0, rig_text);
    assert_int_equal(packed_size(KT_COMPRESSION_LZ4, 9, rig_text), fast);
    assert_true(packed_size(KT_COMPRESSION_LZ4, 17, rig_text) < fast);
    assert_int_equal(packed_size(KT_COMPRESSION_SNAPPY, 0, rig_noise),
                     packed_size(KT_COMPRESSION_NONE, 0, rig_noise));
}

static void keep_report(void *owner, const kt_ticket *ticket, kt_report *report)
{
    (void)owner;
    *(kt_report *)ticket->tag = *report;
}

static const char *blame_the_second(void *context, int32_t index)
{
    return index == 1 ? context : NULL;
}

static void a_verdict_reaches_each_record(void **state)
{
    (void)state;
    lane_rig_open(&rig, (kt_producer_settings){.batch_size = 1000});
    kt_report reports[2];
    kt_parcel parcels[2] = {plain_parcel(0, 1), plain_parcel(0, 1)};
    for (size_t i = 0; i < 2; i++)
        parcels[i].ticket = (kt_ticket){.on_report = listen_to, .tag = &reports[i]};
    kt_direct_batch *batch = batch_of(parcels, 2);
    kt_engine_host host = {.deliver = keep_report};
    char blame[] = "mine";
    kt_batch_verdict refused = {KT_EREJECTED, KT_NOT_WRITTEN,   "ours", -1,
                                -1,           blame_the_second, blame};
    kt_direct_batch_report(batch, &refused, &host);
    assert_string_equal(reports[0].message, "ours");
    assert_string_equal(reports[1].message, "mine");
    assert_int_equal(reports[1].status, KT_EREJECTED);
    assert_int_equal(reports[1].offset, -1);

    kt_batch_verdict stamped = {
        .outcome = KT_WRITTEN, .base_offset = INT64_MAX, .append_time_ms = 77};
    kt_direct_batch_report(batch, &stamped, &host);
    assert_int_equal(reports[1].outcome, KT_WRITTEN);
    assert_int_equal(reports[1].timestamp_ms, 77);
    assert_int_equal(reports[1].offset, -1);
    kt_direct_batch_release(batch, rig.pool);
    lane_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_survive_every_codec_size_and_split),
        cmocka_unit_test(a_failed_allocation_loses_nothing),
        cmocka_unit_test(numbers_of_every_width_are_encoded),
        cmocka_unit_test(levels_count_and_noise_goes_plain),
        cmocka_unit_test(a_verdict_reaches_each_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
