/*
 * Headers come from outside, so safety is judged on the finished text, one name at a time: two
 * harmless headers can spell ".." together. Every event gets a place, as refusing one would stop
 * all that are behind it.
 */
#include "agent/sinks/hdfs/path.h"

#include "base/error.h"

#include <string.h>
#include <zlib.h>

enum {
    PATTERN_MAX = 1024, /* of each of the two expansions, which bounds the depth too */
    DIGEST_LEN = 9,
};

kt_status kt_hdfs_paths_init(kt_hdfs_paths *paths, const kt_hdfs_path_rules *rules, kt_error *err)
{
    *paths = (kt_hdfs_paths){.rules = *rules, .timed_step = -1};
    kt_status rc = kt_escapes_bind_host(rules->folder, &paths->folder.bound, err);
    if (rc == KT_OK)
        rc = kt_escapes_bind_host(rules->prefix, &paths->prefix.bound, err);
    int64_t folder = kt_escapes_time_step_ms(rules->folder);
    int64_t prefix = kt_escapes_time_step_ms(rules->prefix);
    paths->step_ms = folder == 0 || prefix == 1 ? prefix : folder;
    paths->has_headers = strstr(rules->folder, "%{") || strstr(rules->prefix, "%{");
    return rc;
}

void kt_hdfs_paths_free(kt_hdfs_paths *paths)
{
    kt_buffer_free(&paths->folder.bound);
    kt_buffer_free(&paths->folder.timed);
    kt_buffer_free(&paths->prefix.bound);
    kt_buffer_free(&paths->prefix.timed);
    kt_buffer_free(&paths->raw);
    kt_buffer_free(&paths->previous_raw);
    kt_buffer_free(&paths->key);
}

static bool bind_time(kt_hdfs_pattern *pattern, int64_t ms, const kt_escape_calendar *calendar)
{
    kt_buffer_clear(&pattern->timed);
    kt_escapes_bind_time(kt_buffer_text(&pattern->bound), ms, calendar, &pattern->timed);
    return !pattern->timed.failed && !pattern->bound.failed;
}

static void fill_headers(const kt_buffer *timed, const kt_event *event, kt_buffer *out)
{
    const char *at = timed->data, *end = at + timed->len;
    for (bool text = true; at < end; text = !text) {
        kt_span piece = kt_span_of(at);
        const kt_span *value = text ? &piece : kt_event_header_value(event, at);
        if (value)
            kt_buffer_append(out, value->at, value->len);
        at += piece.len + 1;
    }
}

/* Cuts what was added since `start` to `most` bytes, ending in a digest of the whole. */
static void shorten(kt_hdfs_paths *paths, size_t start, size_t most)
{
    kt_buffer *key = &paths->key;
    if (key->failed || key->len - start <= most)
        return;
    unsigned long digest = crc32_z(0, (const Bytef *)key->data + start, key->len - start);
    key->len = start + most - DIGEST_LEN;
    while (key->len > start && (key->data[key->len] & 0xc0) == 0x80)
        key->len--;
    kt_buffer_printf(key, "~%08lx", digest);
    paths->altered = true;
}

/* Bytes that cannot be in a name are written as %XX. */
static void add_name(kt_hdfs_paths *paths, kt_span name, bool is_folder, size_t most)
{
    size_t start = paths->key.len;
    bool climbs = is_folder && kt_span_is(name, "..");
    bool reserved = is_folder && paths->rules.remote &&
                    (kt_span_is(name, ".snapshot") || kt_span_is(name, ".reserved"));
    for (size_t at = 0, len; at < name.len; at += len) {
        uint32_t code = 0;
        len = kt_utf8_decode(name.at + at, name.len - at, &code);
        if (len == 0 || code < ' ' || code == 0x7f || (code == ':' && paths->rules.remote) ||
            (code == '.' && (climbs || reserved))) {
            kt_buffer_printf(&paths->key, "%%%02X", (unsigned char)name.at[at]);
            paths->altered = true;
            len = 1;
        } else {
            kt_buffer_append(&paths->key, name.at + at, len);
        }
    }
    shorten(paths, start, most);
}

/* The prefix may hold folders too; its last name is only the start of a file's. */
static void add_names(kt_hdfs_paths *paths, kt_span rest, bool is_prefix)
{
    size_t start = paths->key.len;
    size_t most = KT_HDFS_NAME_MAX - (is_prefix ? KT_HDFS_NUMBER_MAX + paths->rules.affix_len : 0);
    for (bool last = false; !last;) {
        bool too_deep = paths->key.len - start > PATTERN_MAX;
        const char *slash = memchr(rest.at, '/', rest.len);
        kt_span name = {rest.at, slash ? (size_t)(slash - rest.at) : rest.len};
        last = !slash;
        if (last && is_prefix) {
            add_name(paths, name, false, most);
        } else if (too_deep) {
            paths->altered = true;
        } else if (name.len > 0 && !kt_span_is(name, ".")) {
            add_name(paths, name, true, most);
            kt_buffer_putc(&paths->key, '/');
        }
        if (slash)
            rest = (kt_span){slash + 1, rest.len - name.len - 1};
    }
}

static bool same_bytes(const kt_buffer *a, const kt_buffer *b)
{
    return a->len == b->len && memcmp(a->data, b->data, a->len) == 0;
}

static bool expand(kt_hdfs_paths *paths, const kt_event *event)
{
    kt_buffer *raw = &paths->raw;
    kt_buffer_clear(raw);
    fill_headers(&paths->folder.timed, event, raw);
    size_t folder_len = raw->len;
    kt_buffer_putc(raw, '/');
    fill_headers(&paths->prefix.timed, event, raw);
    size_t len = raw->len;
    kt_buffer_append(raw, &folder_len, sizeof folder_len);
    if (raw->failed)
        return false;
    if (same_bytes(raw, &paths->previous_raw))
        return true;

    paths->changed = true;
    paths->altered = false;
    kt_buffer_clear(&paths->key);
    add_names(paths, (kt_span){raw->data, folder_len}, false);
    paths->folder_len = paths->key.len;
    add_names(paths, (kt_span){raw->data + folder_len + 1, len - folder_len - 1}, true);
    const char *key = kt_buffer_text(&paths->key);
    if (paths->altered)
        kt_fail(&paths->unsafe.latest, KT_EINVAL, "%s", KT_SHOW(key));
    kt_buffer spare = paths->previous_raw;
    paths->previous_raw = *raw;
    *raw = spare;
    return !paths->key.failed;
}

bool kt_hdfs_paths_place(kt_hdfs_paths *paths, const kt_event *event, int64_t now_ms)
{
    const kt_hdfs_path_rules *rules = &paths->rules;
    int64_t ms = now_ms;
    if (paths->step_ms && !rules->use_local_time &&
        kt_escapes_timestamp(event, &ms, &paths->untimed.latest) != KT_OK) {
        paths->untimed.count++;
        ms = now_ms;
    }
    int64_t step = paths->step_ms ? ms / paths->step_ms : 0;
    bool moved = step != paths->timed_step;
    bool ok = !moved || (bind_time(&paths->folder, ms, &rules->calendar) &&
                         bind_time(&paths->prefix, ms, &rules->calendar));
    paths->changed = false;
    ok = ok && ((!moved && !paths->has_headers) || expand(paths, event));
    paths->timed_step = ok ? step : -1;
    if (!ok)
        kt_buffer_clear(&paths->previous_raw);
    paths->unsafe.count += paths->altered;
    return ok;
}
