/* A shared object with both entry points. */
#include <kt/plugin.h>

static kt_status choose_last(void *state, const kt_record *record, const kt_cluster *cluster,
                             int32_t *partition, kt_error *err)
{
    (void)state;
    (void)record;
    (void)err;
    *partition = kt_cluster_partition_count(cluster) - 1;
    return KT_OK;
}

static kt_status set_key(void *state, kt_draft *draft, kt_error *err)
{
    (void)state;
    (void)err;
    return kt_draft_set_key(draft, kt_text("loaded"));
}

const kt_partitioner *kt_partitioner_plugin_v1(void)
{
    static const kt_partitioner partitioner = {.size = sizeof partitioner,
                                               .partition = choose_last};
    return &partitioner;
}

const kt_interceptor *kt_interceptor_plugin_v1(void)
{
    static const kt_interceptor interceptor = {.size = sizeof interceptor, .on_send = set_key};
    return &interceptor;
}
