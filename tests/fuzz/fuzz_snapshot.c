/* Any producer snapshot is refused, or gives a usable table that encodes to the same bytes. */
#include "broker/partition/snapshot.h"

#include <stdlib.h>
#include <string.h>

static void check_round_trip(const kt_sequences *table, int64_t offset, const uint8_t *data,
                             size_t size)
{
    kt_writer again = {0};
    kt_write_i64(&again, offset);
    kt_sequences_encode(table, &again);
    if (again.len > size || memcmp(again.data, data, again.len) != 0)
        abort();
    kt_writer_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t population = 0;
    kt_sequences table = {.population = &population};
    int64_t offset;
    kt_error err;
    if (kt_snapshot_decode(data, size, &table, &offset, &err) == KT_OK)
        check_round_trip(&table, offset, data, size);
    else if (population != 0)
        abort();

    for (size_t i = 0; i < table.count; i++) {
        const kt_known_producer *producer = &table.producers[i];
        if (kt_sequences_find(&table, producer->id) != producer ||
            kt_sequences_expected(producer) < 0)
            abort();
    }
    kt_sequences_forget_from(&table, offset);
    kt_sequences_clear(&table);
    return 0;
}
