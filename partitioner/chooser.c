#include "partitioner/chooser.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/error.h"
#include "base/plugin.h"
#include "base/sized.h"
#include "partitioner/rule.h"

#include <stdlib.h>

#define JAVA_PACKAGE "org.apache.kafka.clients.producer."

struct kt_chooser {
    char *name;
    kt_plugin plugin;
    kt_rule rule;
    kt_partitioner custom; /* zeroed for a built-in */
    void *state;
};

static const kt_rule classic = {.hash_keys = true, .random_start = true};
static const kt_rule sticky = {.hash_keys = true, .random_start = true, .sticky = true};
static const kt_rule uniform_sticky = {.random_start = true, .sticky = true};
static const kt_rule round_robin = {0};

static const kt_builtin builtins[] = {
    {"classic", &classic, JAVA_PACKAGE "internals.DefaultPartitioner"},
    {"sticky", &sticky, NULL},
    {"round-robin", &round_robin, JAVA_PACKAGE "RoundRobinPartitioner"},
    {"uniform-sticky", &uniform_sticky, JAVA_PACKAGE "UniformStickyPartitioner"},
};

static const void *call_entry(kt_plugin_entry *entry)
{
    return ((const kt_partitioner *(*)(void))entry)();
}

static const kt_plugin_kind kind = {
    .noun = "partitioner",
    .builtins = builtins,
    .builtin_count = KT_COUNT(builtins),
    .entry_symbol = "kt_partitioner_plugin_v1",
    .call_entry = call_entry,
};

static kt_status copy_definition(kt_partitioner *ours, const kt_partitioner *theirs, kt_error *err)
{
    kt_status rc = kt_sized_copy(ours, sizeof *ours, theirs, theirs->size,
                                 KT_SIZE_THROUGH(kt_partitioner, close), "kt_partitioner", err);
    ours->size = sizeof *ours;
    if (rc == KT_OK && !ours->partition)
        return kt_fail(err, KT_EINVAL, "kt_partitioner.partition is NULL");
    return rc;
}

kt_status kt_config_register_partitioner(kt_config *config, const char *name,
                                         const kt_partitioner *partitioner, kt_error *err)
{
    if (!partitioner)
        return kt_fail(err, KT_EINVAL, "the partitioner to register is NULL");
    kt_partitioner copy;
    kt_status rc = copy_definition(&copy, partitioner, err);
    if (rc != KT_OK)
        return rc;
    return kt_config_register(config, kind.noun, name, &copy, sizeof copy, err);
}

static void start_builtin(kt_chooser *chooser, bool ignore_keys, int64_t batch_size)
{
    chooser->rule = *(const kt_rule *)chooser->plugin.definition;
    if (ignore_keys)
        chooser->rule.hash_keys = false;
    chooser->rule.run_bytes = batch_size;
    /* It has only to differ from one producer to the next. */
    int64_t now = kt_now_ns();
    chooser->rule.seed = (uint32_t)kt_murmur2(&now, sizeof now);
}

static kt_status start_custom(kt_chooser *chooser, const kt_config *config, kt_error *err)
{
    kt_partitioner custom;
    kt_status rc = copy_definition(&custom, chooser->plugin.definition, err);
    if (rc == KT_OK)
        rc = kt_plugin_configure(custom.configure, custom.context, config, &chooser->state, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "%s", chooser->name);
    chooser->custom = custom;
    return KT_OK;
}

kt_status kt_chooser_open(const kt_config *config, const char *class_name, bool ignore_keys,
                          int64_t batch_size, kt_chooser **out, kt_error *err)
{
    *out = NULL;
    kt_chooser *chooser = calloc(1, sizeof *chooser);
    if (!chooser)
        return kt_fail_nomem(err);

    chooser->name = strdup(class_name && *class_name ? class_name : "classic");
    kt_status rc = chooser->name
                       ? kt_plugin_open(&kind, config, chooser->name, &chooser->plugin, err)
                       : kt_fail_nomem(err);
    if (rc == KT_OK && kt_chooser_is_builtin(chooser))
        start_builtin(chooser, ignore_keys, batch_size);
    else if (rc == KT_OK)
        rc = start_custom(chooser, config, err);
    if (rc != KT_OK) {
        kt_chooser_close(chooser);
        return kt_wrap(err, rc, "partitioner.class");
    }
    *out = chooser;
    return KT_OK;
}

bool kt_chooser_is_builtin(const kt_chooser *chooser)
{
    return chooser->plugin.source == KT_PLUGIN_BUILTIN;
}

int32_t kt_choose_builtin(const kt_chooser *chooser, kt_topic_cursor *cursor,
                          const kt_record *record, const kt_topic_info *topic)
{
    return kt_rule_choose(&chooser->rule, cursor, record, topic);
}

size_t kt_choose_builtin_run(const kt_chooser *chooser, kt_topic_cursor *cursor, kt_record_run run,
                             const kt_topic_info *topic)
{
    return kt_rule_choose_run(&chooser->rule, cursor, run, topic);
}

kt_status kt_choose_custom(const kt_chooser *chooser, const kt_record *record,
                           const kt_cluster *cluster, int32_t *partition, kt_error *err)
{
    *partition = -1;
    int32_t chosen = -1;
    kt_error failure;
    kt_plugin_reset_error(&failure);
    kt_status rc = chooser->custom.partition(chooser->state, record, cluster, &chosen, &failure);
    if (rc != KT_OK)
        return kt_fail(err, KT_EPLUGIN, "partitioner %s failed: %s", chooser->name,
                       kt_plugin_reason(&failure, rc));

    const kt_topic_info *topic = cluster->topic;
    if (chosen < 0 || chosen >= topic->partition_count)
        return kt_fail(err, KT_EPLUGIN,
                       "partitioner %s chose partition %d, but topic %s has only 0 to %d",
                       chooser->name, chosen, topic->name, topic->partition_count - 1);
    *partition = chosen;
    return KT_OK;
}

void kt_chooser_close(kt_chooser *chooser)
{
    if (!chooser)
        return;
    if (chooser->custom.close)
        chooser->custom.close(chooser->state);
    kt_plugin_close(&chooser->plugin);
    free(chooser->name);
    free(chooser);
}
