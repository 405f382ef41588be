/*
 * Any run of Metadata answers leaves a map whose leaders are listed brokers. Each answer is a byte
 * for its version, a byte for the time that passed, a byte for its length, and a body.
 */
#include "producer/direct/directory_map.h"

#include <stdlib.h>

static void check(const kt_map *map, const kt_map_topic *topic)
{
    if (map->wanted != (kt_map_is_wanted(topic) ? topic : NULL))
        abort();
    kt_topology copy;
    if (kt_map_copy(map, topic, &copy, NULL) != KT_OK)
        abort();
    for (int32_t i = 0; i < copy.topics->partition_count; i++) {
        int32_t leader = copy.topics->partitions[i].leader;
        if (topic->epochs[i] < -1 || leader < -1 ||
            (leader >= 0 && !kt_topology_broker(&copy, leader)))
            abort();
    }
    kt_topology_clear(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_map map = {0};
    kt_map_topic *topic = kt_map_enter(&map, "t");
    int64_t now = 1;
    for (uint64_t serial = 1; topic && size >= 3 && size - 3 >= data[2]; serial++) {
        kt_request_header header = {.api_key = KT_API_METADATA,
                                    .api_version = (int16_t)(1 + data[0] % 12)};
        kt_reader frame = kt_reader_of(data + 3, data[2]);
        now += (int64_t)data[1] * 20;
        size -= 3U + data[2];
        data += 3U + data[2];

        kt_arena arena = {0};
        kt_map_news news;
        void *answer;
        kt_map_wish(&map, topic, serial);
        if (kt_response_read(&frame, &header, &arena, &answer, NULL) == KT_OK)
            kt_map_learn(&map, answer, serial, now, &news, NULL);
        kt_arena_free(&arena);
        check(&map, topic);
    }
    kt_map_clear(&map);
    return 0;
}
