#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>

#include "tools/consume/deserializer.h"

static kt_status print_bits(const char *name, uint64_t bits, kt_buffer *out)
{
    const kt_deserializer *type;
    assert_int_equal(kt_deserializer_find(name, &type, NULL), KT_OK);
    uint8_t data[8];
    for (size_t i = 0; i < type->width; i++)
        data[i] = (uint8_t)(bits >> 8 * (type->width - 1 - i));
    kt_buffer_clear(out);
    return kt_deserialize(type, (kt_bytes){data, type->width}, out, NULL);
}

static void prints_as_java_does(void **state)
{
    (void)state;
    static const struct {
        const char *type;
        uint64_t bits;
        const char *text;
    } cases[] = {
        {"Short", 0x8000, "-32768"},
        {"integer", 0x7fffffff, "2147483647"},
        {"IntegerDeserializer", 0xffffffff, "-1"},
        {"Long", 0x8000000000000000, "-9223372036854775808"},
        {"Boolean", 1, "true"},
        {"Float", 0x3dcccccd, "0.1"},
        {"Float", 0x7f7fffff, "3.4028235E38"},
        {"Float", 0x00000001, "1.4E-45"},
        {"Double", 0x8000000000000000, "-0.0"},
        {"Double", 0x4059000000000000, "100.0"},
        {"Double", 0x3f50624dd2f1a9fc, "0.001"},
        {"Double", 0x416312d000000000, "1.0E7"},
        {"Double", 0xfff8000000000000, "NaN"},
    };
    kt_buffer out = {0};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_int_equal(print_bits(cases[i].type, cases[i].bits, &out), KT_OK);
        assert_string_equal(kt_buffer_text(&out), cases[i].text);
    }
    kt_buffer_free(&out);
}

static void doubles_read_back_exactly(void **state)
{
    (void)state;
    kt_buffer out = {0};
    uint64_t bits = 1;
    for (int i = 0; i < 5000; i++) {
        bits = bits * 6364136223846793005u + 1442695040888963407u;
        assert_int_equal(print_bits("Double", bits, &out), KT_OK);
        double value = strtod(kt_buffer_text(&out), NULL);
        if (!isnan(value))
            assert_memory_equal(&value, &bits, sizeof bits);
    }
    kt_buffer_free(&out);
}

static void refuses_what_it_cannot_read(void **state)
{
    (void)state;
    const kt_deserializer *type;
    kt_buffer out = {0};
    assert_int_equal(kt_deserializer_find("com.example.LongDeserializer", &type, NULL), KT_ECONFIG);
    assert_int_equal(kt_deserializer_find("Longer", &type, NULL), KT_ECONFIG);
    assert_int_equal(print_bits("Boolean", 2, &out), KT_ECORRUPT);
    assert_int_equal(kt_deserializer_find("Long", &type, NULL), KT_OK);
    assert_int_equal(kt_deserialize(type, kt_text(""), &out, NULL), KT_ECORRUPT);
    assert_int_equal(out.len, 0);
    kt_buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_as_java_does),
        cmocka_unit_test(doubles_read_back_exactly),
        cmocka_unit_test(refuses_what_it_cannot_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
