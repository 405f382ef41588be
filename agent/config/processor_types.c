#include "agent/config/processor_types.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_MAX_TIMEOUT_MS = 30000
};

static const kt_prop no_props[] = {{0}};

static const kt_prop failover_props[] = {
    {.name = "processor.priority.",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kt_processor_conf, priorities),
     .help = "A member's priority, by its name: the largest that works gets the events. "
             "Members without one get -1, -2 and so on."},
    {.name = "processor.maxpenalty",
     .type = KT_PROP_INT,
     .fallback = "30000",
     .max = INT32_MAX,
     .offset = offsetof(kt_processor_conf, max_penalty_ms),
     .help = "The longest that a failed member is left alone, in milliseconds."},
    {0},
};

static const kt_prop balance_props[] = {
    {.name = "processor.selector",
     .fallback = "round_robin",
     .offset = offsetof(kt_processor_conf, selector),
     .help = "round_robin, random, or the path of a shared object."},
    {.name = "processor.backoff",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     .offset = offsetof(kt_processor_conf, backoff),
     .help = "Whether a failed member is left out for a time, which doubles with each failure."},
    {.name = "processor.selector.maxTimeOut",
     .type = KT_PROP_INT,
     .fallback = "30000",
     .max = INT64_MAX,
     .offset = offsetof(kt_processor_conf, max_timeout_ms),
     .help = "The longest such time, in milliseconds; 0 means the default."},
    {.name = "processor.selector.",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kt_processor_conf, selector_properties),
     .help = "Passed to a selector from a shared object."},
    {0},
};

static void check_builtin_selector(kt_review *review, kt_processor_conf *conf)
{
    static const char *const builtins[] = {"round_robin", "random", NULL};
    kt_span word = kt_span_of(conf->selector);
    const char *const *builtin = builtins;
    while (*builtin && !kt_span_is_nocase(word, *builtin))
        builtin++;
    if (!*builtin) {
        kt_review_fault(review, "processor.selector",
                        "expected round_robin, random or the path of a shared object, not '%s'",
                        KT_SHOW(conf->selector));
        return;
    }
    memcpy(conf->selector, *builtin, word.len + 1);
    for (size_t i = 0; i < conf->selector_properties.count; i++) {
        kt_buffer name = {0};
        kt_buffer_printf(&name, "processor.selector.%s", conf->selector_properties.items[i].name);
        kt_review_warn(review, kt_buffer_text(&name),
                       "unknown property, ignored; %s takes only processor.selector.maxTimeOut",
                       *builtin);
        kt_buffer_free(&name);
    }
}

static bool is_path(const char *selector)
{
    return strchr(selector, '/') || kt_ends_with(selector, ".so");
}

static void check_balance(kt_review *review, void *parsed)
{
    kt_processor_conf *conf = parsed;
    if (conf->max_timeout_ms == 0)
        conf->max_timeout_ms = DEFAULT_MAX_TIMEOUT_MS;
    if (!is_path(conf->selector))
        check_builtin_selector(review, conf);
    else if (access(conf->selector, R_OK) != 0)
        kt_review_fault(review, "processor.selector", "cannot read %s: %s", KT_SHOW(conf->selector),
                        strerror(errno));
}

static const kt_component_type plain = {
    .alias = "default",
    .java_class = "org.apache.flume.sink.DefaultSinkProcessor",
    .summary = "Gives every batch to its one member.",
    .props = no_props,
    .conf_size = sizeof(kt_processor_conf),
};

static const kt_component_type failover = {
    .alias = "failover",
    .java_class = "org.apache.flume.sink.FailoverSinkProcessor",
    .summary = "Gives every batch to the working member of the highest priority.",
    .props = failover_props,
    .conf_size = sizeof(kt_processor_conf),
    .forgives_numbers = true,
};

static const kt_component_type balance = {
    .alias = "load_balance",
    .java_class = "org.apache.flume.sink.LoadBalancingSinkProcessor",
    .summary = "Spreads the batches over two or more members.",
    .props = balance_props,
    .conf_size = sizeof(kt_processor_conf),
    .check = check_balance,
};

const kt_component_type *const kt_processor_types[] = {&plain, &failover, &balance, NULL};
