#include "agent/interceptors/emitter.h"
#include "agent/interceptors/mishaps.h"
#include "base/error.h"
#include "base/plugin.h"
#include "base/sized.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *path;
    kt_prop_family own;
    kt_on_failure on_failure;
} loaded_conf;

typedef struct {
    kt_config *config;
    kt_plugin plugin;
    kt_agent_interceptor calls;
    void *state;
    bool configured;
    kt_emitter emitter;
    kt_mishaps mishaps;
} loaded;

static const kt_prop props[] = {
    {.name = "type",
     .type = KT_PROP_STRING,
     .required = true,
     .offset = offsetof(loaded_conf, path),
     .help = "The path of the shared object: it holds a slash, or ends in `.so`."},
    KT_ON_FAILURE_PROP(offsetof(loaded_conf, on_failure)),
    {.name = "",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(loaded_conf, own),
     .help = "Any other property is given to the shared object."},
    {0},
};

static const void *call_entry(kt_plugin_entry *entry)
{
    return ((const kt_agent_interceptor *(*)(void))entry)();
}

static const kt_plugin_kind kind = {
    .noun = "agent interceptor",
    .entry_symbol = "kt_agent_interceptor_plugin_v1",
    .call_entry = call_entry,
};

/* Loading it would run its code, which a check must not. */
static void loaded_check(kt_review *review, void *conf)
{
    const char *path = ((loaded_conf *)conf)->path;
    kt_error err;
    if (access(path, R_OK) == 0)
        return;
    kt_fail_errno(&err, errno, "cannot read %s", KT_SHOW(path));
    kt_review_fault(review, "type", "%s", err.message);
}

static kt_status gather_properties(loaded *self, const kt_component *context, kt_error *err)
{
    if (!(self->config = kt_config_new()))
        return kt_fail_nomem(err);
    const kt_logger *logger = &context->logger;
    kt_config_set_log(self->config, logger->level, logger->write, logger->context);
    const kt_prop_family *own = &((const loaded_conf *)context->conf)->own;
    kt_status rc = KT_OK;
    for (size_t i = 0; i < own->count && rc == KT_OK; i++)
        rc = kt_config_set(self->config, own->items[i].name, own->items[i].value, err);
    return rc;
}

static kt_status find_calls(loaded *self, const char *path, kt_error *err)
{
    kt_status rc = kt_plugin_open(&kind, self->config, path, &self->plugin, err);
    if (rc != KT_OK)
        return rc;
    const kt_agent_interceptor *theirs = self->plugin.definition;
    rc = kt_sized_copy(&self->calls, sizeof self->calls, theirs, theirs->size,
                       KT_SIZE_THROUGH(kt_agent_interceptor, close), "kt_agent_interceptor", err);
    if (rc == KT_OK && !self->calls.intercept)
        return kt_fail(err, KT_ECONFIG, "its kt_agent_interceptor has no intercept function");
    return rc;
}

static kt_status configure(loaded *self, kt_error *err)
{
    kt_error why;
    kt_plugin_reset_error(&why);
    kt_status rc =
        self->calls.configure ? self->calls.configure(self->config, &self->state, &why) : KT_OK;
    self->configured = rc == KT_OK;
    return rc == KT_OK ? rc : kt_fail(err, rc, "%s", kt_plugin_reason(&why, rc));
}

static void loaded_close(void *interceptor)
{
    loaded *self = interceptor;
    kt_mishaps_finish(&self->mishaps);
    if (self->configured && self->calls.close)
        self->calls.close(self->state);
    kt_plugin_close(&self->plugin);
    kt_config_free(self->config);
    kt_emitter_free(&self->emitter);
    free(self);
}

static kt_status loaded_open(const kt_component *context, void **interceptor, kt_error *err)
{
    const loaded_conf *conf = context->conf;
    loaded *self = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->mishaps = (kt_mishaps){.context = context, .policy = conf->on_failure};
    kt_status rc = gather_properties(self, context, err);
    if (rc == KT_OK)
        rc = find_calls(self, conf->path, err);
    if (rc == KT_OK)
        rc = configure(self, err);
    if (rc == KT_OK)
        *interceptor = self;
    else
        loaded_close(self);
    return rc;
}

/* Adds what takes the event's place to the chunk's end. */
static kt_status replace(loaded *self, kt_chunk *chunk, kt_event event, kt_error *err)
{
    kt_emitter *emitter = &self->emitter;
    size_t before = kt_chunk_count(chunk);
    if (!kt_emitter_begin(emitter, chunk, event))
        return kt_fail_nomem(err);
    kt_error why;
    kt_plugin_reset_error(&why);
    kt_status rc = self->calls.intercept(self->state, &emitter->shown, &emitter->output, &why);
    if (emitter->status == KT_ENOMEM)
        return kt_fail_nomem(err);
    if (rc == KT_OK && emitter->status == KT_OK)
        return KT_OK;

    kt_chunk_truncate(chunk, before);
    const char *reason =
        emitter->status != KT_OK ? emitter->why.message : kt_plugin_reason(&why, rc);
    bool keep;
    rc = kt_mishaps_add(&self->mishaps, chunk, &event, KT_SHOW(reason), &keep, err);
    return rc == KT_OK && keep && !kt_chunk_add(chunk, event) ? kt_fail_nomem(err) : rc;
}

static kt_status loaded_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    size_t given = kt_chunk_count(chunk);
    for (size_t i = 0; i < given; i++) {
        kt_status rc = replace(interceptor, chunk, kt_chunk_events(chunk)[i], err);
        if (rc != KT_OK)
            return rc;
    }
    size_t made = kt_chunk_count(chunk) - given;
    kt_event *events = kt_chunk_edit(chunk);
    memmove(events, events + given, made * sizeof *events);
    kt_chunk_truncate(chunk, made);
    return KT_OK;
}

const kt_interceptor_type kt_interceptor_shared_object = {
    .component =
        {
            .summary = "Runs your own code, from a shared object.",
            .props = props,
            .conf_size = sizeof(loaded_conf),
            .check = loaded_check,
        },
    .loads_shared_object = true,
    .open = loaded_open,
    .intercept = loaded_intercept,
    .close = loaded_close,
};
