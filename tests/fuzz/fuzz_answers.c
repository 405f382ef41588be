/* A version, then any bytes as a broker's response to a Produce request of three batches. */
#include "base/error.h"
#include "producer/direct/request.h"

#include <stdlib.h>

enum {
    RECORDS = 3
};

static void check_answer(const kt_cargo *cargo)
{
    const kt_produce_response_partition *answer = cargo->answer;
    if (!answer || answer->index != cargo->batch->partition || answer->base_offset < -1 ||
        answer->base_offset > INT64_MAX - RECORDS)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const kt_route a = {"a", 0}, b = {"b", 1};
    kt_direct_batch batches[] = {
        {.route = &a, .partition = 0, .count = RECORDS},
        {.route = &a, .partition = 2, .count = RECORDS},
        {.route = &b, .partition = 0, .count = RECORDS},
    };
    kt_cargo cargo[] = {{.batch = &batches[0]}, {.batch = &batches[1]}, {.batch = &batches[2]}};

    const kt_api *api = kt_api_find(KT_API_PRODUCE);
    kt_reader frame = kt_reader_of(data, size);
    int versions = api->max_version - api->min_version + 1;
    int version = api->min_version + (uint8_t)kt_read_i8(&frame, "version") % versions;
    kt_produce_call call = {
        .header = {.api_key = KT_API_PRODUCE, .api_version = (int16_t)version, .correlation_id = 7},
        .cargo = cargo,
        .count = KT_COUNT(cargo),
    };
    kt_produce_space space = {0};
    int32_t throttle_ms;
    kt_error err;
    if (kt_produce_read(&call, &frame, &space, &throttle_ms, &err) == KT_OK) {
        for (size_t i = 0; i < call.count; i++)
            check_answer(&cargo[i]);
        if (throttle_ms < 0)
            abort();
    } else {
        for (const char *at = err.message; *at; at++) {
            if (*at < ' ' || *at > '~')
                abort();
        }
    }
    kt_produce_space_free(&space);
    return 0;
}
