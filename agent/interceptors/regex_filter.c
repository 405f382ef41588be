#include "agent/interceptors/mishaps.h"
#include "base/error.h"
#include "regex/regex.h"

#include <stdlib.h>

typedef struct {
    char *regex;
    bool exclude;
    kt_on_failure on_failure;
} filter_conf;

typedef struct {
    kt_regex *regex;
    bool exclude;
    kt_mishaps mishaps;
} filter;

static const kt_prop props[] = {
    {.name = "regex",
     .type = KT_PROP_STRING,
     .fallback = ".*",
     .offset = offsetof(filter_conf, regex),
     .help = "Looked for anywhere in the body."},
    {.name = "excludeEvents",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     .offset = offsetof(filter_conf, exclude),
     .help = "Drop the events that match, rather than the others."},
    KT_ON_FAILURE_PROP(offsetof(filter_conf, on_failure)),
    {0},
};

static void filter_check(kt_review *review, void *conf)
{
    kt_regex *regex;
    kt_error err;
    if (kt_regex_compile_search(((filter_conf *)conf)->regex, &regex, &err) != KT_OK)
        kt_review_fault(review, "regex", "%s", err.message);
    kt_regex_free(regex);
}

static kt_status filter_open(const kt_component *context, void **interceptor, kt_error *err)
{
    const filter_conf *conf = context->conf;
    filter *self = malloc(sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    *self = (filter){.exclude = conf->exclude,
                     .mishaps = {.context = context, .policy = conf->on_failure}};
    kt_status rc = kt_regex_compile_search(conf->regex, &self->regex, err);
    if (rc == KT_OK)
        *interceptor = self;
    else
        free(self);
    return rc;
}

static kt_status judge(void *interceptor, kt_chunk *chunk, kt_event *event, bool *keep,
                       kt_error *err)
{
    (void)chunk;
    filter *self = interceptor;
    bool found;
    kt_status rc = kt_regex_find(self->regex, event->body, &found, err);
    *keep = found != self->exclude;
    return rc;
}

static kt_status filter_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    filter *self = interceptor;
    return kt_each_event(judge, self, &self->mishaps, chunk, err);
}

static void filter_close(void *interceptor)
{
    filter *self = interceptor;
    kt_mishaps_finish(&self->mishaps);
    kt_regex_free(self->regex);
    free(self);
}

const kt_interceptor_type kt_interceptor_regex_filter = {
    .component =
        {
            .alias = "regex_filter",
            .java_class = "org.apache.flume.interceptor.RegexFilteringInterceptor$Builder",
            .summary = "Keeps or drops the events whose body matches a regular expression.",
            .props = props,
            .conf_size = sizeof(filter_conf),
            .check = filter_check,
        },
    .open = filter_open,
    .intercept = filter_intercept,
    .close = filter_close,
};
