#include "tools/size/key_sample.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/common/messages.h"
#include "tools/produce/decoder.h"
#include "tools/produce/input.h"
#include "tools/produce/line_reader.h"

#include <kt/partitioner.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    READ_SIZE = 64 * 1024,
    FIRST_SLOT_COUNT = 64,
};

kt_bytes kt_key_sample_bytes(const kt_key_sample *sample, const kt_sampled_key *key)
{
    return (kt_bytes){key->len ? sample->text.data + key->start : "", key->len};
}

/* The slot that holds `key`, or the free one where it belongs. */
static uint32_t *slot_for(const kt_key_sample *sample, kt_bytes key)
{
    for (size_t at = (uint32_t)kt_murmur2(key.data, key.len);; at++) {
        uint32_t *slot = &sample->slots[at & (sample->slot_count - 1)];
        if (!*slot)
            return slot;
        kt_bytes held = kt_key_sample_bytes(sample, &sample->keys[*slot - 1]);
        if (held.len == key.len && memcmp(held.data, key.data, key.len) == 0)
            return slot;
    }
}

static bool make_room(kt_key_sample *sample)
{
    if (!kt_array_reserve(&sample->keys, &sample->capacity, sample->count + 1,
                          sizeof *sample->keys))
        return false;
    if (sample->count < sample->slot_count / 2)
        return true;
    size_t slot_count = sample->slot_count ? sample->slot_count * 2 : FIRST_SLOT_COUNT;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(sample->slots);
    sample->slots = slots;
    sample->slot_count = slot_count;
    for (uint32_t i = 0; i < sample->count; i++)
        *slot_for(sample, kt_key_sample_bytes(sample, &sample->keys[i])) = i + 1;
    return true;
}

static kt_status count_key(kt_key_sample *sample, kt_bytes key, kt_error *err)
{
    if (!make_room(sample))
        return kt_fail_nomem(err);
    uint32_t *slot = slot_for(sample, key);
    if (!*slot) {
        if (sample->count == KT_KEY_MAX_DISTINCT || sample->text.len + key.len > KT_KEY_MAX_TEXT)
            return kt_fail(err, KT_ETOOLARGE,
                           "over %d distinct keys, or 1 GiB of them; give a smaller sample",
                           KT_KEY_MAX_DISTINCT);
        sample->keys[sample->count] =
            (kt_sampled_key){.start = (uint32_t)sample->text.len, .len = (uint32_t)key.len};
        kt_buffer_append(&sample->text, key.data, key.len);
        if (sample->text.failed)
            return kt_fail_nomem(err);
        *slot = (uint32_t)++sample->count;
    }
    sample->keys[*slot - 1].records++;
    sample->records++;
    return KT_OK;
}

/* Such keys are legal, but more often a sign that the line holds something besides the key. */
static bool looks_odd(kt_span key)
{
    return kt_trim(key).len != key.len || (key.len && key.at[0] == '"') ||
           memchr(key.at, '\t', key.len) || memchr(key.at, ',', key.len) ||
           memchr(key.at, ';', key.len);
}

static kt_status take_line(kt_key_sample *sample, const kt_block *block, size_t index,
                           const char *separator, kt_error *err)
{
    kt_bytes key = kt_block_text(block, index);
    if (kt_block_lacks_end(block, index) || key.len > KT_KEY_MAX_LINE)
        return kt_fail(err, KT_ETOOLARGE, "longer than 1 MiB; the file must have one key a line");
    if (kt_trim((kt_span){key.data, key.len}).len == 0)
        return KT_OK;
    if (separator) {
        const char *end = memmem(key.data, key.len, separator, strlen(separator));
        if (!end)
            return kt_fail(err, KT_EINVAL, "no key separator '%s'", KT_SHOW(separator));
        key.len = (size_t)(end - (const char *)key.data);
    }
    if (!sample->first_odd_line && looks_odd((kt_span){key.data, key.len}))
        sample->first_odd_line = kt_block_position(block, index).line;
    return count_key(sample, key, err);
}

static kt_status take_lines(kt_key_sample *sample, kt_line_reader *reader, const char *separator,
                            kt_error *err)
{
    for (;;) {
        kt_block *block = NULL;
        kt_status rc = kt_line_reader_next(reader, &block, err);
        if (!block)
            return rc;
        for (size_t i = 0; rc == KT_OK && i < block->line_count; i++)
            if ((rc = take_line(sample, block, i, separator, err)) != KT_OK)
                kt_wrap(err, rc, "line %" PRId64, kt_block_position(block, i).line);
        kt_block_free(block);
        if (rc != KT_OK)
            return rc;
    }
}

kt_status kt_key_sample_read(kt_key_sample *sample, kt_stream source, const char *separator,
                             kt_error *err)
{
    kt_decoder decoder = {.source = source};
    kt_line_reader reader = {
        .source = kt_decoder_stream(&decoder),
        .rules = {.delimiter = {"", 0}, .max_line_len = KT_KEY_MAX_LINE, .read_size = READ_SIZE},
        .next = {"keys", 1},
    };
    kt_status rc = take_lines(sample, &reader, separator, err);
    kt_line_reader_clear(&reader);
    kt_decoder_clear(&decoder);
    if (rc == KT_OK && sample->records == 0)
        return kt_fail(err, KT_EINVAL, "there are no keys in it");
    return rc;
}

kt_status kt_key_sample_load(kt_key_sample *sample, const char *path, const char *separator,
                             kt_error *err)
{
    kt_input input;
    kt_status rc = kt_input_open(&input, path, err);
    if (rc == KT_OK) {
        rc = kt_key_sample_read(sample, kt_input_stream(&input), separator, err);
        kt_input_close(&input);
    }
    if (rc != KT_OK)
        return kt_wrap(err, rc, "--keys %s", KT_SHOW(kt_input_name(path)));
    if (sample->first_odd_line)
        kt_say_warning("--keys %s: line %" PRId64 " has padding, quotes, a tab, a comma or a "
                       "semicolon, which count as part of the key; remove them if they are not, "
                       "or give --key-separator",
                       KT_SHOW(kt_input_name(path)), sample->first_odd_line);
    return KT_OK;
}

void kt_key_sample_clear(kt_key_sample *sample)
{
    free(sample->keys);
    free(sample->slots);
    kt_buffer_free(&sample->text);
    *sample = (kt_key_sample){0};
}
