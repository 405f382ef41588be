#include "seeded.h"
#include "storage/offset_map.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define KEYS 600

/* `hash_mask` makes hashes collide. Returns how many keys fitted. */
static size_t compare_with_an_array(size_t max_bytes, uint32_t hash_mask)
{
    kt_offset_map map = {.max_bytes = max_bytes};
    int64_t newest[KEYS];
    for (int i = 0; i < KEYS; i++)
        newest[i] = -1;
    uint64_t seed = max_bytes;
    for (int64_t offset = 0; offset < 20 * KEYS; offset++) {
        int number = random_below(&seed, KEYS);
        char key[32];
        size_t len = number ? (size_t)snprintf(key, sizeof key, "%*d", number % 20, number) : 0;
        uint32_t hash = kt_offset_map_hash(7, key, len) & hash_mask;
        assert_int_equal(kt_offset_map_get(&map, hash, key, len), newest[number]);
        kt_status rc = kt_offset_map_put(&map, hash, key, len, offset);
        if (rc == KT_OK)
            newest[number] = offset;
        else
            assert_true(rc == KT_EFULL && newest[number] == -1);
    }
    size_t count = map.key_count;
    if (count > 1)
        assert_in_range(map.entries.len + map.slot_count * sizeof *map.slots, 1, max_bytes);
    kt_offset_map_free(&map);
    return count;
}

static void colliding_keys_stay_apart(void **state)
{
    (void)state;
    assert_int_equal(compare_with_an_array(1 << 20, UINT32_MAX), KEYS);
    assert_int_equal(compare_with_an_array(1 << 20, 0), KEYS);
}

static void a_full_map_refuses_only_new_keys(void **state)
{
    (void)state;
    assert_in_range(compare_with_an_array(4096, UINT32_MAX), 50, KEYS - 1);
    assert_int_equal(compare_with_an_array(1, UINT32_MAX), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colliding_keys_stay_apart),
        cmocka_unit_test(a_full_map_refuses_only_new_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
