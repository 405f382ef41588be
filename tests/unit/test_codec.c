#include "base/error.h"
#include "protocol/codec.h"
#include "protocol/crc32c.h"
#include "protocol/varint.h"
#include "seeded.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>
#include <lz4frame.h>

static kt_codecs codecs;
static kt_buffer packed;
static kt_error err;
static char text[300000];

static int fill_text(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)random_below(&seed, i % 50000 < 25000 ? 3 : 256);
    return 0;
}

static int release(void **state)
{
    (void)state;
    kt_codecs_free(&codecs);
    kt_buffer_free(&packed);
    return 0;
}

static void pack(kt_codec codec, size_t len)
{
    kt_buffer_clear(&packed);
    assert_int_equal(kt_compress(&codecs, codec, text, len, &packed, &err), KT_OK);
}

static kt_status unpack(kt_codec codec, size_t limit)
{
    return kt_decompress(&codecs, codec, packed.data, packed.len, limit, &err);
}

static void crc_matches_rfc_3720(void **state)
{
    (void)state;
    const uint8_t zeros[32] = {0};
    assert_int_equal(kt_crc32c(0, zeros, sizeof zeros), 0x8a9136aa);
    assert_int_equal(kt_crc32c(kt_crc32c(0, "1234", 4), "56789", 5), 0xe3069283);
    assert_int_equal(kt_crc32c(0, NULL, 0), 0);
}

static void varints_survive_at_every_width(void **state)
{
    (void)state;
    for (int bit = 0; bit < 64; bit++) {
        int64_t below = (int64_t)((UINT64_C(1) << bit) - 1);
        const int64_t values[] = {below, ~below, -below};
        for (size_t i = 0; i < KT_COUNT(values); i++) {
            uint8_t bytes[KT_VARLONG_MAX];
            const uint8_t *at = bytes, *end = kt_varlong_write(bytes, values[i]);
            int64_t wide = 0;
            int32_t narrow;
            assert_int_equal(end - bytes, kt_varlong_size(values[i]));
            assert_false(kt_varlong_read(&at, end - 1, &wide));
            assert_true(kt_varlong_read(&at, end, &wide) && wide == values[i] && at == end);
            at = bytes;
            assert_int_equal(kt_varint_read(&at, end, &narrow), bit < 32);
        }
    }
    const uint8_t padded[] = {0x80, 0x80, 0x80, 0x80, 0x80, 0}, *at = padded;
    int32_t value;
    assert_false(kt_varint_read(&at, padded + sizeof padded, &value));
}

static void data_survives_up_to_exactly_the_limit(void **state)
{
    (void)state;
    const size_t sizes[] = {0, 1, 32768, 65535, 65536, 65537, sizeof text};
    for (kt_codec codec = KT_CODEC_NONE; codec <= KT_CODEC_ZSTD; codec++) {
        kt_codecs_free(&codecs);
        for (size_t i = 0; i < KT_COUNT(sizes); i++) {
            pack(codec, sizes[i]);
            if (sizes[i] > 0) {
                assert_int_equal(unpack(codec, sizes[i] / 2), KT_ETOOLARGE);
                assert_int_equal(unpack(codec, sizes[i] - 1), KT_ETOOLARGE);
            }
            assert_int_equal(unpack(codec, sizes[i]), KT_OK);
            assert_int_equal(codecs.plain.len, sizes[i]);
            assert_memory_equal(codecs.plain.data, text, sizes[i]);
        }
    }
}

static void a_refused_expansion_takes_little_memory(void **state)
{
    (void)state;
    for (kt_codec codec = KT_CODEC_GZIP; codec <= KT_CODEC_ZSTD; codec++) {
        pack(codec, sizeof text);
        kt_codecs_free(&codecs);
        assert_int_equal(unpack(codec, 1000), KT_ETOOLARGE);
        assert_in_range(codecs.plain.capacity, 1, 2000);
    }
}

static void cut_or_padded_streams_are_corrupt_and_spoil_nothing(void **state)
{
    (void)state;
    static const char *const names[] = {"none", "gzip", "snappy", "lz4", "zstd"};
    for (kt_codec codec = KT_CODEC_GZIP; codec <= KT_CODEC_ZSTD; codec++) {
        pack(codec, 500);
        size_t whole = packed.len;
        kt_buffer_putc(&packed, 'x');
        for (packed.len = 17; packed.len <= whole + 1; packed.len++)
            assert_int_equal(unpack(codec, 1000), packed.len == whole ? KT_OK : KT_ECORRUPT);
        assert_non_null(strstr(err.message, names[codec]));
    }
}

static void snappy_may_be_raw(void **state)
{
    (void)state;
    assert_int_equal(kt_decompress(&codecs, KT_CODEC_SNAPPY, "\x03\x08xyz", 5, 9, &err), KT_OK);
    assert_string_equal(kt_buffer_text(&codecs.plain), "xyz");
}

static void linked_lz4_blocks_are_refused(void **state)
{
    (void)state;
    size_t room = LZ4F_compressFrameBound(sizeof text, NULL);
    kt_buffer_clear(&packed);
    char *to = kt_buffer_reserve(&packed, room);
    packed.len = LZ4F_compressFrame(to, room, text, sizeof text, NULL);
    assert_int_equal(unpack(KT_CODEC_LZ4, sizeof text), KT_ECORRUPT);
    assert_non_null(strstr(err.message, "linked"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crc_matches_rfc_3720),
        cmocka_unit_test(varints_survive_at_every_width),
        cmocka_unit_test(data_survives_up_to_exactly_the_limit),
        cmocka_unit_test(a_refused_expansion_takes_little_memory),
        cmocka_unit_test(cut_or_padded_streams_are_corrupt_and_spoil_nothing),
        cmocka_unit_test(snappy_may_be_raw),
        cmocka_unit_test(linked_lz4_blocks_are_refused),
    };
    return cmocka_run_group_tests(tests, fill_text, release);
}
