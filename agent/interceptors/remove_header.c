#include "agent/interceptors/headers.h"
#include "agent/interceptors/mishaps.h"
#include "base/error.h"
#include "regex/regex.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *name;
    char *list;
    char *separator;
    char *matching;
    kt_on_failure on_failure;
} remover_conf;

typedef struct {
    kt_span *names; /* pieces of the conf */
    size_t count, capacity;
    kt_regex *matching; /* may be NULL */
    kt_mishaps mishaps;
} remover;

static const kt_prop props[] = {
    {.name = "withName",
     .type = KT_PROP_STRING,
     .offset = offsetof(remover_conf, name),
     .help = "A header to remove."},
    {.name = "fromList",
     .type = KT_PROP_STRING,
     .offset = offsetof(remover_conf, list),
     .help = "A list of headers to remove."},
    {.name = "fromListSeparator",
     .type = KT_PROP_STRING,
     .fallback = "\\s*,\\s*",
     .offset = offsetof(remover_conf, separator),
     .help = "The regular expression between the names of that list."},
    {.name = "matching",
     .type = KT_PROP_STRING,
     .offset = offsetof(remover_conf, matching),
     .help = "Remove the headers whose whole name matches this regular expression."},
    KT_ON_FAILURE_PROP(offsetof(remover_conf, on_failure)),
    {0},
};

static kt_status add_name(remover *self, const char *start, const char *end, kt_error *err)
{
    if (start == end)
        return KT_OK;
    if (!kt_array_reserve(&self->names, &self->capacity, self->count + 1, sizeof *self->names))
        return kt_fail_nomem(err);
    self->names[self->count++] = (kt_span){start, (size_t)(end - start)};
    return KT_OK;
}

static kt_status add_list(remover *self, const remover_conf *conf, kt_error *err)
{
    kt_regex *separator;
    bool found = false;
    const char *start = conf->list;
    kt_status rc = kt_regex_compile_search(conf->separator, &separator, err);
    if (rc == KT_OK)
        rc = kt_regex_find(separator, kt_span_of(conf->list), &found, err);
    while (rc == KT_OK && found) {
        kt_span gap = kt_regex_group(separator, 0);
        rc = add_name(self, start, gap.at, err);
        start = gap.at + gap.len;
        if (rc == KT_OK)
            rc = kt_regex_find_next(separator, &found, err);
    }
    kt_regex_free(separator);
    return rc == KT_OK ? add_name(self, start, start + strlen(start), err) : rc;
}

static kt_status prepare(remover *self, const remover_conf *conf, const char **property,
                         kt_error *err)
{
    kt_status rc = KT_OK;
    *property = "fromListSeparator";
    if (conf->name)
        rc = add_name(self, conf->name, conf->name + strlen(conf->name), err);
    if (rc == KT_OK && conf->list)
        rc = add_list(self, conf, err);
    if (rc != KT_OK || !conf->matching)
        return rc;
    *property = "matching";
    return kt_regex_compile(conf->matching, &self->matching, err);
}

static void release(remover *self)
{
    kt_regex_free(self->matching);
    free(self->names);
}

static void remover_check(kt_review *review, void *conf)
{
    remover trial = {0};
    const char *property;
    kt_error err;
    if (prepare(&trial, conf, &property, &err) != KT_OK)
        kt_review_fault(review, property, "%s", err.message);
    else if (trial.count == 0 && !trial.matching)
        kt_review_warn(review, NULL, "removes nothing; set withName, fromList or matching");
    release(&trial);
}

static void remover_close(void *interceptor)
{
    remover *self = interceptor;
    kt_mishaps_finish(&self->mishaps);
    release(self);
    free(self);
}

static kt_status remover_open(const kt_component *context, void **interceptor, kt_error *err)
{
    const remover_conf *conf = context->conf;
    remover *self = malloc(sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    *self = (remover){.mishaps = {.context = context, .policy = conf->on_failure}};
    const char *property;
    kt_status rc = prepare(self, conf, &property, err);
    if (rc == KT_OK)
        *interceptor = self;
    else
        remover_close(self);
    return rc;
}

static kt_status is_unwanted(remover *self, const kt_event_header *header, bool *unwanted,
                             kt_error *err)
{
    *unwanted = false;
    for (size_t i = 0; i < self->count && !*unwanted; i++)
        *unwanted = kt_header_is_named(header, self->names[i]);
    if (*unwanted || !self->matching)
        return KT_OK;
    return kt_regex_find(self->matching, header->name, unwanted, err);
}

/* A name that reaches a limit stays, and the others are still judged. */
static kt_status strip(void *interceptor, kt_chunk *chunk, kt_event *event, bool *keep,
                       kt_error *err)
{
    *keep = true;
    kt_event_header *rest = NULL;
    size_t kept = 0;
    kt_status outcome = KT_OK;
    for (size_t i = 0; i < event->header_count && outcome != KT_ENOMEM; i++) {
        bool unwanted;
        kt_status rc = is_unwanted(interceptor, &event->headers[i], &unwanted, err);
        if (rc != KT_OK)
            outcome = rc;
        if (unwanted && !rest && !(rest = kt_headers_copy(chunk, event, 0)))
            return kt_fail_nomem(err);
        if (!unwanted && rest)
            rest[kept] = event->headers[i];
        kept += !unwanted;
    }
    if (rest)
        *event = (kt_event){event->body, rest, kept};
    return outcome;
}

static kt_status remover_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    remover *self = interceptor;
    return kt_each_event(strip, self, &self->mishaps, chunk, err);
}

const kt_interceptor_type kt_interceptor_remove_header = {
    .component =
        {
            .alias = "remove_header",
            .java_class = "org.apache.flume.interceptor.RemoveHeaderInterceptor$Builder",
            .summary = "Removes headers by name, from a list or by a regular expression.",
            .props = props,
            .conf_size = sizeof(remover_conf),
            .check = remover_check,
        },
    .open = remover_open,
    .intercept = remover_intercept,
    .close = remover_close,
};
