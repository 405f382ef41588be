#include "agent/sources/http/json_handler.h"

#include "agent/sources/encoding.h"
#include "agent/sources/http/json_events.h"
#include "base/error.h"

#include <string.h>

/* As Java reads and writes them: big-endian unless a mark says otherwise. */
typedef struct {
    const char *name;
    const char *big_endian, *little_endian; /* for iconv */
    kt_span written_mark;
} wide_set;

static const wide_set wide_sets[] = {
    {"utf-16", "UTF-16BE", "UTF-16LE", {"\xFE\xFF", 2}},
    {"utf-32", "UTF-32BE", "UTF-32LE", {"", 0}},
};

static kt_span charset_of(kt_span content_type)
{
    static const char key[] = "charset=";
    size_t key_len = sizeof key - 1;
    for (kt_span item; content_type.at && kt_list_next(&content_type, ';', &item);) {
        if (item.len <= key_len || !kt_span_is_nocase((kt_span){item.at, key_len}, key))
            continue;
        kt_span name = {item.at + key_len, item.len - key_len};
        return name.len > 2 && name.at[0] == '"' ? (kt_span){name.at + 1, name.len - 2} : name;
    }
    return kt_span_of("utf-8");
}

static kt_status read_wide(const wide_set *set, kt_span body, size_t most, kt_chunk *chunk,
                           kt_error *err)
{
    bool little = body.len >= 2 && memcmp(body.at, "\xFF\xFE", 2) == 0;
    iconv_t to_utf8;
    if (!kt_encoding_open(little ? set->little_endian : set->big_endian, &to_utf8))
        return kt_fail(err, KT_EUNSUPPORTED, "cannot convert from %s", set->name);
    kt_buffer text = {0};
    kt_status rc;
    if (kt_encoding_step(to_utf8, &body, &text) != 0 && !text.failed)
        rc = kt_fail(err, KT_EINVAL, "the body is not valid %s", set->name);
    else if (text.failed)
        rc = kt_fail_nomem(err);
    else
        rc = kt_json_events_read((kt_span){kt_buffer_text(&text), text.len}, most, chunk, err);
    kt_buffer_free(&text);
    (void)iconv_close(to_utf8);
    return rc;
}

static kt_status widen_bodies(const wide_set *set, kt_chunk *chunk, kt_error *err)
{
    iconv_t from_utf8 = iconv_open(set->big_endian, "UTF-8");
    if ((intptr_t)from_utf8 == -1)
        return kt_fail(err, KT_EUNSUPPORTED, "cannot convert to %s", set->name);
    kt_event *events = kt_chunk_edit(chunk);
    kt_buffer wide = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < kt_chunk_count(chunk); i++) {
        kt_span text = events[i].body;
        if (text.len == 0)
            continue;
        kt_buffer_clear(&wide);
        kt_buffer_append(&wide, set->written_mark.at, set->written_mark.len);
        ok = kt_encoding_step(from_utf8, &text, &wide) == 0 && !wide.failed;
        if (ok)
            events[i].body = kt_chunk_copy(chunk, wide.data, wide.len);
        ok = ok && events[i].body.at;
    }
    kt_buffer_free(&wide);
    (void)iconv_close(from_utf8);
    return ok ? KT_OK : kt_fail_nomem(err);
}

kt_status kt_json_handle(kt_span content_type, kt_span body, size_t most, kt_chunk *chunk,
                         kt_error *err)
{
    kt_span charset = charset_of(content_type);
    if (kt_span_is_nocase(charset, "utf-8"))
        return kt_json_events_read(body, most, chunk, err);
    for (size_t i = 0; i < KT_COUNT(wide_sets); i++) {
        if (!kt_span_is_nocase(charset, wide_sets[i].name))
            continue;
        kt_status rc = read_wide(&wide_sets[i], body, most, chunk, err);
        return rc == KT_OK ? widen_bodies(&wide_sets[i], chunk, err) : rc;
    }
    return kt_fail(err, KT_EUNSUPPORTED, "the charset is %s, not UTF-8, UTF-16 or UTF-32",
                   kt_show(charset).text);
}
