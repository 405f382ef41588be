#include "tools/measure/payloads.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"

enum {
    MAX_DIGITS = 21
};

struct kt_payloads {
    enum {
        RANDOM,
        MONOTONIC,
        SAMPLE
    } kind;
    kt_buffer text; /* the whole sample, or room for one made-up value */
    uint64_t state; /* the generator, the counter, or the place in the sample */
    char *delimiter;
    size_t pieces;
    size_t size; /* of a random value, or of all the pieces */
};

static kt_status new_payloads(size_t room, kt_payloads **out, kt_error *err)
{
    *out = calloc(1, sizeof **out);
    if (*out && kt_buffer_reserve(&(*out)->text, room + 1))
        return KT_OK;
    kt_payloads_free(*out);
    *out = NULL;
    return kt_fail_nomem(err);
}

kt_status kt_payloads_random(size_t size, kt_payloads **out, kt_error *err)
{
    *out = NULL;
    if (size > KT_PAYLOAD_MAX_SIZE)
        return kt_fail(err, KT_EINVAL, "a record of %zu bytes is over the limit of %zu", size,
                       KT_PAYLOAD_MAX_SIZE);
    kt_status rc = new_payloads(size + sizeof(uint64_t), out, err);
    if (rc == KT_OK) {
        (*out)->kind = RANDOM;
        (*out)->size = size;
        (*out)->state = (uint64_t)kt_now_ns();
    }
    return rc;
}

kt_status kt_payloads_monotonic(kt_payloads **out, kt_error *err)
{
    kt_status rc = new_payloads(MAX_DIGITS, out, err);
    if (rc == KT_OK)
        (*out)->kind = MONOTONIC;
    return rc;
}

/* SplitMix64, with each of its bytes scaled to a letter. */
static uint64_t eight_letters(uint64_t *state)
{
    const uint64_t even_bytes = 0x00ff00ff00ff00ff;
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
    uint64_t even = ((bits & even_bytes) * 26 >> 8) & even_bytes;
    uint64_t odd = ((bits >> 8 & even_bytes) * 26) & ~even_bytes;
    return (even | odd) + (uint64_t)'A' * 0x0101010101010101;
}

static kt_bytes next_random(kt_payloads *payloads)
{
    char *value = payloads->text.data;
    uint64_t state = payloads->state;
    for (size_t at = 0, size = payloads->size; at < size; at += sizeof(uint64_t)) {
        uint64_t letters = eight_letters(&state);
        memcpy(value + at, &letters, sizeof letters);
    }
    payloads->state = state;
    return (kt_bytes){value, payloads->size};
}

static size_t line_length(const char *text, size_t len)
{
    size_t end = 0;
    while (end < len && text[end] != '\n' && text[end] != '\r')
        end++;
    return end;
}

/* May be empty. After the last piece, the place is 0 again. */
static kt_bytes take_piece(kt_payloads *payloads)
{
    const char *at = payloads->text.data + payloads->state;
    size_t left = payloads->text.len - payloads->state;
    size_t gap = 1;
    size_t len;
    if (payloads->delimiter) {
        gap = strlen(payloads->delimiter);
        const char *end = memmem(at, left, payloads->delimiter, gap);
        len = end ? (size_t)(end - at) : left;
    } else {
        len = line_length(at, left);
    }
    payloads->state = len + gap < left ? payloads->state + len + gap : 0;
    return (kt_bytes){at, len};
}

static bool begins_with(kt_bytes text, const char *mark)
{
    return text.len >= strlen(mark) && memcmp(text.data, mark, strlen(mark)) == 0;
}

static kt_status fill_sample(kt_payloads *payloads, kt_bytes text, const char *delimiter,
                             kt_error *err)
{
    payloads->kind = SAMPLE;
    if (delimiter && !(payloads->delimiter = strdup(delimiter)))
        return kt_fail_nomem(err);
    if (text.len > 0)
        kt_buffer_append(&payloads->text, text.data, text.len);
    do {
        kt_bytes piece = take_piece(payloads);
        payloads->pieces += piece.len > 0;
        payloads->size += piece.len;
    } while (payloads->state != 0);
    return payloads->pieces > 0 ? KT_OK : kt_fail(err, KT_EINVAL, "it holds no records");
}

kt_status kt_payloads_split(kt_bytes text, const char *delimiter, kt_payloads **out, kt_error *err)
{
    *out = NULL;
    if (delimiter && !*delimiter)
        return kt_fail(err, KT_EINVAL, "the delimiter is empty");
    if (begins_with(text, "\xff\xfe") || begins_with(text, "\xfe\xff"))
        return kt_fail(err, KT_EINVAL, "it is UTF-16 or UTF-32 text; save it as UTF-8");
    if (begins_with(text, "\xef\xbb\xbf"))
        text = (kt_bytes){(const char *)text.data + 3, text.len - 3};
    kt_status rc = new_payloads(text.len, out, err);
    if (rc == KT_OK && (rc = fill_sample(*out, text, delimiter, err)) != KT_OK) {
        kt_payloads_free(*out);
        *out = NULL;
    }
    return rc;
}

kt_status kt_payloads_load(const char *path, const char *delimiter, kt_payloads **out,
                           kt_error *err)
{
    *out = NULL;
    kt_buffer file = {0};
    kt_status rc = kt_file_read(path, KT_PAYLOAD_MAX_FILE_SIZE, &file, err);
    if (rc == KT_OK &&
        (rc = kt_payloads_split((kt_bytes){file.data, file.len}, delimiter, out, err)) != KT_OK)
        kt_wrap(err, rc, "%s", path);
    kt_buffer_free(&file);
    return rc;
}

kt_bytes kt_payloads_next(kt_payloads *payloads)
{
    if (payloads->kind == RANDOM)
        return next_random(payloads);
    if (payloads->kind == MONOTONIC) {
        int len = snprintf(payloads->text.data, MAX_DIGITS, "%" PRIu64, payloads->state++);
        return (kt_bytes){payloads->text.data, (size_t)len};
    }
    for (;;) {
        kt_bytes piece = take_piece(payloads);
        if (piece.len > 0)
            return piece;
    }
}

double kt_payloads_mean_size(const kt_payloads *payloads)
{
    return (double)payloads->size / (payloads->kind == SAMPLE ? (double)payloads->pieces : 1);
}

size_t kt_payloads_cycle_size(const kt_payloads *payloads)
{
    return payloads->kind == SAMPLE ? payloads->size : 0;
}

void kt_payloads_free(kt_payloads *payloads)
{
    if (!payloads)
        return;
    kt_buffer_free(&payloads->text);
    free(payloads->delimiter);
    free(payloads);
}
