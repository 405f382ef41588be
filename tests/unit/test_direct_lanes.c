/* When batches fill, what memory they take, and how senders and the I/O thread meet. */
#include "base/clock.h"
#include "base/error.h"
#include "lane_rig.h"
#include "seeded.h"

#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/eventfd.h>

#include <cmocka.h>

static lane_rig rig;

static int close_rig(void **state)
{
    (void)state;
    lane_rig_close(&rig);
    return 0;
}

static void append(kt_parcel parcel, size_t times)
{
    while (times-- > 0)
        assert_int_equal(kt_accumulator_append(rig.accumulator, &rig_route, &parcel, 1), 1);
}

static bool woken(void)
{
    eventfd_t count;
    return eventfd_read(rig.wake_fd, &count) == 0;
}

static bool head_is_full(kt_lane *lane)
{
    kt_lane_head head;
    assert_true(kt_lane_peek(lane, &head));
    return head.full;
}

static int32_t take_count(kt_lane *lane)
{
    kt_direct_batch *batch = kt_lane_take(lane);
    if (!batch)
        return 0;
    int32_t count = batch->count;
    kt_direct_batch_release(batch, rig.pool);
    return count;
}

/* A value of 10 bytes makes a record of 17. */
static void a_batch_ends_at_batch_size(void **state)
{
    (void)state;
    lane_rig_open(&rig, (kt_producer_settings){.batch_size = KT_BATCH_HEADER_SIZE + 3 * 17});
    append(plain_parcel(0, 10), 2);
    kt_lane *lane = kt_accumulator_next_stirred(rig.accumulator);
    assert_false(head_is_full(lane));
    append(plain_parcel(0, 10), 1);
    assert_true(head_is_full(lane));
    append(plain_parcel(0, 10), 2);
    append(plain_parcel(0, 11), 1);
    append(plain_parcel(0, 5000), 1);
    append(plain_parcel(0, 0), 1);
    static const int32_t counts[] = {3, 2, 1, 1, 1, 0};
    for (size_t i = 0; i < KT_COUNT(counts); i++)
        assert_int_equal(take_count(lane), counts[i]);
}

static void batch_size_counts_compressed_bytes_within_max_request_size(void **state)
{
    (void)state;
    lane_rig_open(&rig, (kt_producer_settings){.batch_size = 4000,
                                               .max_request_size = 20000,
                                               .compression = KT_COMPRESSION_ZSTD});
    size_t plain = 0;
    for (int round = 0; round < 20; round++) {
        append(plain_parcel(0, 100), 250);
        kt_lane *lane = kt_accumulator_next_stirred(rig.accumulator);
        kt_direct_batch *batch = kt_lane_take(lane);
        plain = kt_direct_batch_size(batch);
        assert_true(plain <= (round == 0 ? 4000 : 20000));
        lane_rig_seal(&rig, batch);
        assert_true(rig.header.size <= 4000);
        kt_direct_batch_release(batch, rig.pool);
        while (take_count(lane))
            continue;
    }
    assert_true(plain > 19000);
}

static void a_record_without_a_time_gets_the_present(void **state)
{
    (void)state;
    lane_rig_open(&rig, (kt_producer_settings){0});
    for (int i = 0; i < 10000; i++) { /* enough to cross the ends of some milliseconds */
        int64_t before = kt_epoch_ms();
        append((kt_parcel){.ticket.charge = RIG_CHARGE}, 1);
        kt_direct_batch *batch = kt_lane_take(kt_accumulator_next_stirred(rig.accumulator));
        lane_rig_seal(&rig, batch);
        assert_in_range(rig.header.max_timestamp, before, kt_epoch_ms());
        kt_direct_batch_release(batch, rig.pool);
    }
}

static void the_io_thread_wakes_only_when_it_matters(void **state)
{
    (void)state;
    lane_rig_open(&rig, (kt_producer_settings){.batch_size = 1000, .linger_ms = 900000});
    assert_true(kt_accumulator_doze(rig.accumulator, kt_now_ms() + 1000));
    append(plain_parcel(0, 10), 2);
    assert_false(woken()); /* it will be up before the linger ends */
    append(plain_parcel(0, 2000), 1);
    assert_true(woken());

    assert_false(kt_accumulator_doze(rig.accumulator, KT_NEVER));
    assert_int_equal(kt_accumulator_next_stirred(rig.accumulator)->partition, 0);
    assert_null(kt_accumulator_next_stirred(rig.accumulator));
    assert_true(kt_accumulator_doze(rig.accumulator, KT_NEVER));
    append(plain_parcel(0, 2000), 3);
    assert_false(woken()); /* these queue behind a batch that it knows of */
    append(plain_parcel(1, 10), 1);
    assert_true(woken());
    append(plain_parcel(2, 10), 1);
    assert_false(woken());
    assert_int_equal(kt_accumulator_next_stirred(rig.accumulator)->partition, 1);
    assert_false(kt_accumulator_doze(rig.accumulator, KT_NEVER));
}

static void ignore_report(void *context, const kt_report *report)
{
    (void)context;
    (void)report;
}

/* Each phase fills buffer.memory, with the idle tiles of the last one in its way. */
static void memory_stays_near_buffer_memory(void **state)
{
    (void)state;
    enum {
        MEMORY = 4 << 20
    };
    static const struct {
        size_t partitions, len;
    } phases[] = {{200, 100}, {1, 100}, {1000, 10}, {12, 17000}, {200, 1000}, {1, 200000}};
    lane_rig_open(&rig, (kt_producer_settings){.batch_size = 1000000, .buffer_memory = MEMORY});
    for (size_t p = 0; p < KT_COUNT(phases); p++) {
        for (size_t i = 0; i < MEMORY / (phases[p].len + KT_DIRECT_RECORD_OVERHEAD); i++) {
            kt_parcel parcel = plain_parcel((int32_t)(i % phases[p].partitions), phases[p].len);
            parcel.ticket.on_report = ignore_report;
            append(parcel, 1);
        }
        assert_in_range(kt_pool_footprint(rig.pool), MEMORY / 2, 2 * MEMORY);
        for (kt_lane *lane; (lane = kt_accumulator_next_stirred(rig.accumulator));)
            while (take_count(lane))
                continue;
        assert_true(kt_pool_footprint(rig.pool) <= MEMORY + MEMORY / 4);
    }
}

/* A record of over half of batch.size is alone in its batch, so room for more would be wasted. */
static void batches_of_one_record_waste_little(void **state)
{
    (void)state;
    enum {
        RECORDS = 200,
        LEN = 8300
    };
    lane_rig_open(&rig, (kt_producer_settings){.batch_size = 16384});
    append(plain_parcel(0, LEN), RECORDS);
    assert_in_range(kt_pool_footprint(rig.pool), RECORDS * LEN, RECORDS * LEN * 5 / 4);
}

enum {
    SENDERS = 4,
    TOPICS = 20,
    PARTITIONS = 40,
    RUNS = 3000,
    RUN = 5
};

typedef struct {
    uint32_t sender;
    uint32_t number; /* among that sender's records for the lane */
} stamp;

static kt_route routes[TOPICS];

static void *send_runs(void *arg)
{
    uint32_t sender = *(const uint32_t *)arg, numbers[TOPICS][PARTITIONS] = {{0}};
    uint64_t seed = sender;
    for (int run = 0; run < RUNS; run++) {
        bool crowded = random_below(&seed, 4) > 0;
        int topic = crowded ? 0 : random_below(&seed, TOPICS);
        kt_parcel parcels[RUN];
        stamp stamps[RUN];
        for (size_t i = 0; i < RUN; i++) {
            int partition = random_below(&seed, crowded ? 2 : PARTITIONS);
            stamps[i] = (stamp){sender, numbers[topic][partition]++};
            parcels[i] = plain_parcel(partition, 50);
            parcels[i].record.key = (kt_bytes){&stamps[i], sizeof(stamp)};
        }
        if (kt_accumulator_append(rig.accumulator, &routes[topic], parcels, RUN) != RUN)
            return arg;
    }
    return NULL;
}

static size_t drain(kt_lane *lane)
{
    static uint32_t numbers[TOPICS][PARTITIONS][SENDERS];
    size_t count = 0;
    for (kt_direct_batch *batch; (batch = kt_lane_take(lane));) {
        kt_record_reader reader = lane_rig_seal(&rig, batch);
        for (kt_batch_record record; kt_record_next(&reader, &record); count++) {
            stamp got;
            memcpy(&got, record.key.data, sizeof got);
            assert_int_equal(got.number,
                             numbers[batch->route->index][batch->partition][got.sender]++);
        }
        kt_direct_batch_release(batch, rig.pool);
    }
    return count;
}

/* A lost wake-up leaves this thread asleep for good. */
static void threads_keep_their_order_and_lose_no_wake_up(void **state)
{
    (void)state;
    lane_rig_open(&rig, (kt_producer_settings){
                            .batch_size = 2000, .linger_ms = 5, .compression = KT_COMPRESSION_LZ4});
    for (size_t i = 0; i < TOPICS; i++)
        routes[i] = (kt_route){"topic", i};
    pthread_t threads[SENDERS];
    uint32_t names[SENDERS];
    for (uint32_t i = 0; i < SENDERS; i++) {
        names[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, send_runs, &names[i]), 0);
    }
    for (size_t received = 0; received < SENDERS * RUNS * RUN;) {
        if (kt_accumulator_doze(rig.accumulator, KT_NEVER)) {
            assert_int_equal(poll(&(struct pollfd){rig.wake_fd, POLLIN, 0}, 1, 60000), 1);
            assert_true(woken());
            kt_accumulator_awake(rig.accumulator);
        }
        for (kt_lane *lane; (lane = kt_accumulator_next_stirred(rig.accumulator));)
            received += drain(lane);
    }
    for (size_t i = 0; i < SENDERS; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_batch_ends_at_batch_size, close_rig),
        cmocka_unit_test_teardown(batch_size_counts_compressed_bytes_within_max_request_size,
                                  close_rig),
        cmocka_unit_test_teardown(a_record_without_a_time_gets_the_present, close_rig),
        cmocka_unit_test_teardown(the_io_thread_wakes_only_when_it_matters, close_rig),
        cmocka_unit_test_teardown(memory_stays_near_buffer_memory, close_rig),
        cmocka_unit_test_teardown(batches_of_one_record_waste_little, close_rig),
        cmocka_unit_test_teardown(threads_keep_their_order_and_lose_no_wake_up, close_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
