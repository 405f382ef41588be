#include "agent/interceptors/headers.h"
#include "agent/interceptors/joda.h"
#include "agent/interceptors/mishaps.h"
#include "base/error.h"
#include "regex/regex.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SERIALIZER_CLASS(kind)                                                                     \
    "org.apache.flume.interceptor.RegexExtractorInterceptor" kind "Serializer"

typedef struct {
    char *regex;
    char *serializers;
    kt_prop_family settings;
    kt_on_failure on_failure;
} extractor_conf;

typedef struct {
    const char *header;
    kt_joda *time;    /* NULL to take the group as it is */
    kt_span in_chunk; /* the header's name in the chunk at hand */
} serializer;

typedef struct {
    kt_regex *regex;
    serializer *serializers;
    size_t count, capacity;
    char property[256]; /* the one last read, which a failure to prepare is about */
    kt_mishaps mishaps;
} extractor;

static const kt_prop props[] = {
    {.name = "regex",
     .type = KT_PROP_STRING,
     .required = true,
     .offset = offsetof(extractor_conf, regex),
     .help = "Looked for anywhere in the body; the groups of its first match become headers."},
    {.name = "serializers",
     .type = KT_PROP_STRING,
     .required = true,
     .offset = offsetof(extractor_conf, serializers),
     .help = "A name for each group, in order, separated by spaces."},
    {.name = "serializers.",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(extractor_conf, settings),
     .help =
         "For each of those, `.name` is the header to set. With `.type` "
         "`" SERIALIZER_CLASS("Millis") "`, the group is read as a time by the Joda `.pattern`."},
    KT_ON_FAILURE_PROP(offsetof(extractor_conf, on_failure)),
    {0},
};

/* NULL when it is unset or empty. */
static const char *setting(extractor *self, const extractor_conf *conf, kt_span id, const char *key)
{
    (void)snprintf(self->property, sizeof self->property, "serializers.%.*s.%s", KT_SPAN_ARGS(id),
                   key);
    for (size_t i = 0; i < conf->settings.count; i++) {
        const kt_prop_pair *pair = &conf->settings.items[i];
        if (strcmp(pair->name, self->property + strlen("serializers.")) == 0 && *pair->value)
            return pair->value;
    }
    return NULL;
}

static kt_status add_serializer(extractor *self, const extractor_conf *conf, kt_span id,
                                kt_error *err)
{
    if (!kt_array_reserve(&self->serializers, &self->capacity, self->count + 1, sizeof(serializer)))
        return kt_fail_nomem(err);
    serializer *added = &self->serializers[self->count++];
    if (!(added->header = setting(self, conf, id, "name")))
        return kt_fail(err, KT_ECONFIG, "must be set, to the header that gets group %zu",
                       self->count);
    const char *type = setting(self, conf, id, "type");
    if (!type || strcmp(type, "DEFAULT") == 0 || strcmp(type, SERIALIZER_CLASS("PassThrough")) == 0)
        return KT_OK;
    if (strcmp(type, SERIALIZER_CLASS("Millis")) != 0)
        return kt_fail(err, KT_ECONFIG,
                       "cannot run the serializer %s; there are DEFAULT and, for times, %s",
                       KT_SHOW(type), SERIALIZER_CLASS("Millis"));
    const char *pattern = setting(self, conf, id, "pattern");
    if (!pattern)
        return kt_fail(err, KT_ECONFIG, "must be set, to a pattern such as yyyy-MM-dd HH:mm:ss");
    return kt_joda_compile(pattern, &added->time, err);
}

static kt_status prepare(extractor *self, const extractor_conf *conf, kt_error *err)
{
    static const char spaces[] = " \t\n\v\f\r";
    (void)snprintf(self->property, sizeof self->property, "regex");
    kt_status rc = kt_regex_compile_search(conf->regex, &self->regex, err);
    for (const char *at = conf->serializers; rc == KT_OK && *(at += strspn(at, spaces));) {
        kt_span id = {at, strcspn(at, spaces)};
        rc = add_serializer(self, conf, id, err);
        at += id.len;
    }
    return rc;
}

static void release(extractor *self)
{
    for (size_t i = 0; i < self->count; i++)
        kt_joda_free(self->serializers[i].time);
    free(self->serializers);
    kt_regex_free(self->regex);
}

static void extractor_check(kt_review *review, void *conf)
{
    extractor trial = {0};
    kt_error err;
    if (prepare(&trial, conf, &err) != KT_OK)
        kt_review_fault(review, trial.property, "%s", err.message);
    else if (trial.count > kt_regex_group_count(trial.regex))
        kt_review_warn(review, "serializers", "the regex has no group %zu, so %s is never set",
                       trial.count, KT_SHOW(trial.serializers[trial.count - 1].header));
    release(&trial);
}

static void extractor_close(void *interceptor)
{
    extractor *self = interceptor;
    kt_mishaps_finish(&self->mishaps);
    release(self);
    free(self);
}

static kt_status extractor_open(const kt_component *context, void **interceptor, kt_error *err)
{
    const extractor_conf *conf = context->conf;
    extractor *self = malloc(sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    *self = (extractor){.mishaps = {.context = context, .policy = conf->on_failure}};
    kt_status rc = prepare(self, conf, err);
    if (rc == KT_OK)
        *interceptor = self;
    else
        extractor_close(self);
    return rc;
}

static kt_status to_millis(const serializer *how, kt_chunk *chunk, kt_span *value, kt_error *err)
{
    int64_t ms;
    char text[24];
    if (!kt_joda_parse(how->time, *value, &ms))
        return kt_fail(err, KT_EINVAL, "the text for the header %s is no time of its pattern",
                       KT_SHOW(how->header));
    *value = kt_chunk_copy(chunk, text, (size_t)snprintf(text, sizeof text, "%" PRId64, ms));
    return value->at ? KT_OK : kt_fail_nomem(err);
}

/* A time that does not parse sets no header, and the other groups still do. */
static kt_status extract(void *interceptor, kt_chunk *chunk, kt_event *event, bool *keep,
                         kt_error *err)
{
    extractor *self = interceptor;
    bool found;
    *keep = true;
    kt_status outcome = kt_regex_find(self->regex, event->body, &found, err);
    if (!found || self->count == 0)
        return outcome;
    kt_event_header *headers = kt_headers_copy(chunk, event, self->count);
    if (!headers)
        return kt_fail_nomem(err);
    event->headers = headers;
    size_t groups = kt_regex_group_count(self->regex);
    for (size_t i = 0; i < self->count && i < groups && outcome != KT_ENOMEM; i++) {
        const serializer *how = &self->serializers[i];
        kt_event_header header = {how->in_chunk, kt_regex_group(self->regex, i + 1)};
        if (!header.value.at)
            continue;
        kt_status rc = how->time ? to_millis(how, chunk, &header.value, err) : KT_OK;
        if (rc == KT_OK)
            event->header_count = kt_headers_assign(headers, event->header_count, header);
        else
            outcome = rc;
    }
    return outcome;
}

static kt_status extractor_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    extractor *self = interceptor;
    for (size_t i = 0; i < self->count; i++) {
        serializer *each = &self->serializers[i];
        each->in_chunk = kt_chunk_copy(chunk, each->header, strlen(each->header));
        if (!each->in_chunk.at)
            return kt_fail_nomem(err);
    }
    return kt_each_event(extract, self, &self->mishaps, chunk, err);
}

const kt_interceptor_type kt_interceptor_regex_extractor = {
    .component =
        {
            .alias = "regex_extractor",
            .java_class = "org.apache.flume.interceptor.RegexExtractorInterceptor$Builder",
            .summary = "Sets headers to the groups that a regular expression finds in the body.",
            .props = props,
            .conf_size = sizeof(extractor_conf),
            .check = extractor_check,
        },
    .open = extractor_open,
    .intercept = extractor_intercept,
    .close = extractor_close,
};
