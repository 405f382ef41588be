#include "agent/interceptors/mishaps.h"
#include "agent/sources/encoding.h"
#include "base/error.h"
#include "regex/replacement.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MOST_GROWTH = 16,
    SPARE_BYTES = 64 << 10
};

typedef struct {
    char *pattern;
    char *replacement;
    char *charset;
    kt_on_failure on_failure;
} replacer_conf;

typedef struct {
    kt_regex *regex;
    kt_replacement *replacement;
    iconv_t to_utf8, from_utf8; /* NULL for UTF-8 */
    kt_buffer decoded, replaced, encoded;
    kt_mishaps mishaps;
} replacer;

static const kt_prop props[] = {
    {.name = "searchPattern",
     .type = KT_PROP_STRING,
     .required = true,
     .offset = offsetof(replacer_conf, pattern),
     .help = "The regular expression whose every match is replaced."},
    {.name = "replaceString",
     .type = KT_PROP_STRING,
     .offset = offsetof(replacer_conf, replacement),
     .help = "What replaces it; `$1` and `${name}` give a group. Unset, matches are removed."},
    {.name = "charset",
     .type = KT_PROP_STRING,
     .fallback = "UTF-8",
     .offset = offsetof(replacer_conf, charset),
     .help = "The character set of the body."},
    KT_ON_FAILURE_PROP(offsetof(replacer_conf, on_failure)),
    {0},
};

static kt_status open_converter(const char *to, const char *from, iconv_t *out, kt_error *err)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return kt_fail_errno(err, errno, "cannot convert %s to %s", KT_SHOW(from), KT_SHOW(to));
    *out = converter;
    return KT_OK;
}

static kt_status prepare(replacer *self, const replacer_conf *conf, const char **property,
                         kt_error *err)
{
    *property = "searchPattern";
    kt_status rc = kt_regex_compile_search(conf->pattern, &self->regex, err);
    if (rc != KT_OK)
        return rc;
    *property = "replaceString";
    rc = kt_replacement_compile(self->regex, conf->replacement ? conf->replacement : "",
                                &self->replacement, err);
    if (rc != KT_OK || kt_encoding_is_utf8(conf->charset))
        return rc;
    *property = "charset";
    rc = open_converter("UTF-8", conf->charset, &self->to_utf8, err);
    return rc == KT_OK ? open_converter(conf->charset, "UTF-8", &self->from_utf8, err) : rc;
}

static void release(replacer *self)
{
    if (self->to_utf8)
        iconv_close(self->to_utf8);
    if (self->from_utf8)
        iconv_close(self->from_utf8);
    kt_buffer_free(&self->decoded);
    kt_buffer_free(&self->replaced);
    kt_buffer_free(&self->encoded);
    kt_replacement_free(self->replacement);
    kt_regex_free(self->regex);
}

static void replacer_check(kt_review *review, void *conf)
{
    const char *charset = ((replacer_conf *)conf)->charset;
    if (!kt_encoding_review_known(review, "charset", charset))
        return;
    if (strcasecmp(charset, "UTF-16") == 0 || strcasecmp(charset, "UTF-32") == 0)
        kt_review_warn(review, "charset", "its byte order is not Java's here; write %sBE or %sLE",
                       charset, charset);
    replacer trial = {0};
    const char *property;
    kt_error err;
    if (prepare(&trial, conf, &property, &err) != KT_OK)
        kt_review_fault(review, property, "%s", err.message);
    release(&trial);
}

static void replacer_close(void *interceptor)
{
    replacer *self = interceptor;
    kt_mishaps_finish(&self->mishaps);
    release(self);
    free(self);
}

static kt_status replacer_open(const kt_component *context, void **interceptor, kt_error *err)
{
    const replacer_conf *conf = context->conf;
    replacer *self = malloc(sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    *self = (replacer){.mishaps = {.context = context, .policy = conf->on_failure}};
    const char *property;
    kt_status rc = prepare(self, conf, &property, err);
    if (rc == KT_OK)
        *interceptor = self;
    else
        replacer_close(self);
    return rc;
}

static kt_span contents(const kt_buffer *buffer)
{
    return (kt_span){buffer->data, buffer->len};
}

/* False if a byte meant nothing, and became U+FFFD. */
static bool decode(replacer *self, kt_span body)
{
    kt_buffer_clear(&self->decoded);
    bool exact = kt_encoding_step(self->to_utf8, &body, &self->decoded) == 0;
    kt_encoding_convert(self->to_utf8, body, &self->decoded);
    return exact;
}

/* False if the set lacks a character, which became '?'. */
static bool encode(replacer *self, kt_span text)
{
    bool exact = true;
    kt_buffer_clear(&self->encoded);
    while (kt_encoding_step(self->from_utf8, &text, &self->encoded) != 0 && !self->encoded.failed) {
        uint32_t code_point;
        size_t len = kt_utf8_decode(text.at, text.len, &code_point);
        len += len == 0;
        text = (kt_span){text.at + len, text.len - len};
        (void)kt_encoding_step(self->from_utf8, &(kt_span){"?", 1}, &self->encoded);
        exact = false;
    }
    kt_encoding_finish(self->from_utf8, &self->encoded);
    return exact;
}

static kt_status rewrite(void *interceptor, kt_chunk *chunk, kt_event *event, bool *keep,
                         kt_error *err)
{
    replacer *self = interceptor;
    *keep = true;
    bool exact = !self->to_utf8 || decode(self, event->body);
    if (self->decoded.failed)
        return kt_fail_nomem(err);
    kt_span text = self->to_utf8 ? contents(&self->decoded) : event->body;
    bool found;
    kt_buffer_clear(&self->replaced);
    kt_status rc = kt_replace_all(self->replacement, text, text.len * MOST_GROWTH + SPARE_BYTES,
                                  &self->replaced, &found, err);
    if (rc != KT_OK || !found)
        return rc;

    text = contents(&self->replaced);
    if (self->from_utf8) {
        exact = encode(self, text) && exact;
        text = contents(&self->encoded);
    }
    text = kt_chunk_copy(chunk, text.at, text.len);
    if (!text.at || self->encoded.failed)
        return kt_fail_nomem(err);
    event->body = text;
    return exact ? KT_OK : kt_fail(err, KT_EINVAL, "what its charset cannot hold was replaced too");
}

static kt_status replacer_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    replacer *self = interceptor;
    return kt_each_event(rewrite, self, &self->mishaps, chunk, err);
}

const kt_interceptor_type kt_interceptor_search_replace = {
    .component =
        {
            .alias = "search_replace",
            .java_class = "org.apache.flume.interceptor.SearchAndReplaceInterceptor$Builder",
            .summary = "Replaces every match of a regular expression in the body.",
            .props = props,
            .conf_size = sizeof(replacer_conf),
            .check = replacer_check,
        },
    .open = replacer_open,
    .intercept = replacer_intercept,
    .close = replacer_close,
};
