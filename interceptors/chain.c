#include "interceptors/chain.h"

#include "base/config.h"
#include "base/error.h"
#include "base/plugin.h"
#include "base/sized.h"
#include "base/text.h"
#include "interceptors/builtin.h"

#include <stdlib.h>

typedef struct {
    char *name;
    kt_plugin plugin;
    kt_interceptor calls; /* zeroed until configure has succeeded */
    void *state;
} member;

struct kt_chain {
    const kt_config *config;
    size_t count;
    member members[];
};

static const kt_builtin builtins[] = {
    {"timestamp", &kt_interceptor_timestamp, NULL},
    {"counter", &kt_interceptor_counter, NULL},
    {"header", &kt_interceptor_header, NULL},
    {"record-id", &kt_interceptor_record_id, NULL},
};

static const void *call_entry(kt_plugin_entry *entry)
{
    return ((const kt_interceptor *(*)(void))entry)();
}

static const kt_plugin_kind kind = {
    .noun = "interceptor",
    .builtins = builtins,
    .builtin_count = KT_COUNT(builtins),
    .entry_symbol = "kt_interceptor_plugin_v1",
    .call_entry = call_entry,
};

static kt_status copy_definition(kt_interceptor *ours, const kt_interceptor *theirs, kt_error *err)
{
    kt_status rc = kt_sized_copy(ours, sizeof *ours, theirs, theirs->size,
                                 KT_SIZE_THROUGH(kt_interceptor, close), "kt_interceptor", err);
    ours->size = sizeof *ours;
    return rc;
}

kt_status kt_config_register_interceptor(kt_config *config, const char *name,
                                         const kt_interceptor *interceptor, kt_error *err)
{
    if (!interceptor)
        return kt_fail(err, KT_EINVAL, "the interceptor to register is NULL");
    kt_interceptor copy;
    kt_status rc = copy_definition(&copy, interceptor, err);
    if (rc != KT_OK)
        return rc;
    return kt_config_register(config, kind.noun, name, &copy, sizeof copy, err);
}

static kt_status open_member(member *self, const kt_config *config, kt_span name, kt_error *err)
{
    self->name = kt_span_dup(name);
    if (!self->name)
        return kt_fail_nomem(err);
    kt_status rc = kt_plugin_open(&kind, config, self->name, &self->plugin, err);
    if (rc != KT_OK)
        return rc;

    kt_interceptor calls;
    rc = copy_definition(&calls, self->plugin.definition, err);
    if (rc == KT_OK)
        rc = kt_plugin_configure(calls.configure, calls.context, config, &self->state, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "%s", self->name);
    self->calls = calls;
    return KT_OK;
}

static kt_status open_list(const kt_config *config, kt_span list, kt_chain **out, kt_error *err)
{
    kt_span name;
    size_t count = 0;
    for (kt_span rest = list; kt_list_next(&rest, ',', &name);)
        count++;
    if (count == 0)
        return KT_OK;

    kt_chain *chain = calloc(1, sizeof *chain + count * sizeof(member));
    if (!chain)
        return kt_fail_nomem(err);
    chain->config = config;
    kt_status rc = KT_OK;
    while (rc == KT_OK && kt_list_next(&list, ',', &name))
        rc = open_member(&chain->members[chain->count++], config, name, err);
    if (rc != KT_OK) {
        kt_chain_close(chain);
        return kt_wrap(err, rc, "interceptor.classes");
    }
    *out = chain;
    return KT_OK;
}

kt_status kt_chain_open(const kt_config *config, const char *classes, kt_chain **out, kt_error *err)
{
    *out = NULL;
    kt_status rc = kt_builtin_properties_check(config, err);
    if (rc == KT_OK)
        rc = open_list(config, kt_span_of(classes ? classes : ""), out, err);
    if (rc == KT_OK)
        kt_builtin_properties_warn_unread(config);
    return rc;
}

void kt_chain_on_send(const kt_chain *chain, kt_draft *draft)
{
    for (const member *at = chain->members; at < chain->members + chain->count; at++) {
        if (!at->calls.on_send)
            continue;
        kt_draft_state before = draft->now;
        kt_error failure;
        kt_plugin_reset_error(&failure);
        kt_status rc = at->calls.on_send(at->state, draft, &failure);
        if (rc == KT_OK)
            continue;
        draft->now = before;
        kt_config_log(chain->config, KT_LOG_WARNING,
                      "interceptor %s was skipped for a record of topic %s: %s", at->name,
                      before.record.topic, kt_plugin_reason(&failure, rc));
    }
}

void kt_chain_on_acknowledgement(const kt_chain *chain, const kt_report *report)
{
    for (const member *at = chain->members; at < chain->members + chain->count; at++) {
        if (at->calls.on_acknowledgement)
            at->calls.on_acknowledgement(at->state, report);
    }
}

void kt_chain_close(kt_chain *chain)
{
    if (!chain)
        return;
    for (member *at = chain->members; at < chain->members + chain->count; at++) {
        if (at->calls.close)
            at->calls.close(at->state);
        kt_plugin_close(&at->plugin);
        free(at->name);
    }
    free(chain);
}
