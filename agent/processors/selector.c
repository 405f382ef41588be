#include "agent/processors/selector.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/plugin.h"
#include "base/sized.h"

#include <kt/sink_selector.h>

#include <stdlib.h>

struct kt_selector {
    const kt_flow_group *group;
    const kt_logger *logger;
    kt_config *config;
    kt_plugin plugin;
    kt_sink_selector calls;
    void *state;
    bool configured;
    bool warned;
    uint64_t builtin_state;
};

/* The first eligible member at or after `start`, going round. */
static size_t eligible_from(size_t start, const bool *eligible, size_t count)
{
    size_t member = start % count;
    while (!eligible[member])
        member = (member + 1) % count;
    return member;
}

static size_t choose_in_turn(void *state, const bool *eligible, size_t count)
{
    uint64_t *next = state;
    size_t member = eligible_from((size_t)*next, eligible, count);
    *next = member + 1;
    return member;
}

/* Draws again rather than stepping on, so that a missing member's share is spread evenly. */
static size_t choose_at_random(void *state, const bool *eligible, size_t count)
{
    uint64_t *seed = state;
    for (;;) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        size_t member = (size_t)(*seed >> 33) % count;
        if (eligible[member])
            return member;
    }
}

static const kt_sink_selector in_turn = {.size = sizeof in_turn, .choose = choose_in_turn};
static const kt_sink_selector at_random = {.size = sizeof at_random, .choose = choose_at_random};

static const kt_builtin builtins[] = {
    {.name = "round_robin", .definition = &in_turn},
    {.name = "random", .definition = &at_random},
};

static const void *call_entry(kt_plugin_entry *entry)
{
    return ((const kt_sink_selector *(*)(void))entry)();
}

static const kt_plugin_kind kind = {
    .noun = "sink selector",
    .builtins = builtins,
    .builtin_count = KT_COUNT(builtins),
    .entry_symbol = "kt_sink_selector_plugin_v1",
    .call_entry = call_entry,
};

static kt_status gather_properties(kt_selector *selector, kt_error *err)
{
    selector->config = kt_config_new();
    if (!selector->config)
        return kt_fail_nomem(err);
    const kt_logger *logger = selector->logger;
    kt_config_set_log(selector->config, logger->level, logger->write, logger->context);

    const kt_prop_family *given = &selector->group->selector_properties;
    kt_status rc = KT_OK;
    for (size_t i = 0; i < given->count && rc == KT_OK; i++)
        rc = kt_config_set(selector->config, given->items[i].name, given->items[i].value, err);
    return rc;
}

static kt_status find_calls(kt_selector *selector, kt_error *err)
{
    kt_status rc =
        kt_plugin_open(&kind, selector->config, selector->group->selector, &selector->plugin, err);
    if (rc != KT_OK)
        return rc;
    const kt_sink_selector *theirs = selector->plugin.definition;
    rc = kt_sized_copy(&selector->calls, sizeof selector->calls, theirs, theirs->size,
                       KT_SIZE_THROUGH(kt_sink_selector, close), "kt_sink_selector", err);
    if (rc == KT_OK && !selector->calls.choose)
        return kt_fail(err, KT_ECONFIG, "its kt_sink_selector has no choose function");
    return rc;
}

static kt_status configure(kt_selector *selector, const char *const *names, kt_error *err)
{
    if (selector->plugin.source == KT_PLUGIN_BUILTIN) {
        selector->state = &selector->builtin_state;
        if (selector->plugin.definition == &at_random)
            selector->builtin_state = (uint64_t)kt_now_ns();
    } else if (selector->calls.configure) {
        kt_error failure;
        kt_plugin_reset_error(&failure);
        kt_status rc = selector->calls.configure(
            selector->config, names, selector->group->member_count, &selector->state, &failure);
        if (rc != KT_OK)
            return kt_fail(err, rc, "%s", kt_plugin_reason(&failure, rc));
    }
    selector->configured = true;
    return KT_OK;
}

kt_status kt_selector_open(const kt_flow_group *group, const char *const *names,
                           const kt_logger *logger, kt_selector **out, kt_error *err)
{
    *out = NULL;
    kt_selector *selector = calloc(1, sizeof *selector);
    if (!selector)
        return kt_fail_nomem(err);
    selector->group = group;
    selector->logger = logger;

    kt_status rc = gather_properties(selector, err);
    if (rc == KT_OK)
        rc = find_calls(selector, err);
    if (rc == KT_OK)
        rc = configure(selector, names, err);
    if (rc != KT_OK) {
        kt_selector_close(selector);
        return kt_wrap(err, rc, "sink group %s: processor.selector", group->name);
    }
    *out = selector;
    return KT_OK;
}

size_t kt_selector_choose(kt_selector *selector, const bool *eligible)
{
    size_t count = selector->group->member_count;
    size_t member = selector->calls.choose(selector->state, eligible, count);
    if (member < count && eligible[member])
        return member;
    if (!selector->warned)
        kt_log(selector->logger, KT_LOG_WARNING,
               "sink group %s: its selector chose member %zu, which is not eligible; such batches "
               "go to the next member that is",
               selector->group->name, member);
    selector->warned = true;
    return eligible_from(member, eligible, count);
}

void kt_selector_report(kt_selector *selector, size_t member, bool delivered)
{
    if (selector->calls.report)
        selector->calls.report(selector->state, member, delivered);
}

void kt_selector_close(kt_selector *selector)
{
    if (!selector)
        return;
    if (selector->configured && selector->calls.close)
        selector->calls.close(selector->state);
    kt_plugin_close(&selector->plugin);
    kt_config_free(selector->config);
    free(selector);
}
