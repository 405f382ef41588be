#include "broker/topics/checks.h"

#include "base/topology.h"
#include "broker/settings.h"
#include "protocol/message.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ONE_NODE "kt-broker is a single node by design; for replication, run Apache Kafka."

typedef struct {
    const char *name;
    size_t index;
} named;

static int order_named(const void *left, const void *right)
{
    const named *a = left;
    const named *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

kt_occurrence *kt_find_repeats(kt_request *request, size_t count,
                               const char *(*name_of)(kt_request *request, size_t index))
{
    kt_occurrence *found = kt_arena_alloc(request->arena, count, sizeof *found);
    named *sorted = kt_arena_alloc(request->arena, count, sizeof *sorted);
    if (!found || !sorted)
        return NULL;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = name_of(request, i);
        if (name)
            sorted[kept++] = (named){name, i};
    }
    qsort(sorted, kept, sizeof *sorted, order_named);
    for (size_t i = 1; i < kept; i++) {
        if (strcmp(sorted[i - 1].name, sorted[i].name) != 0)
            continue;
        found[sorted[i].index] = KT_REPEAT;
        if (found[sorted[i - 1].index] == KT_ONLY)
            found[sorted[i - 1].index] = KT_FIRST_OF_SEVERAL;
    }
    return found;
}

bool kt_check_new_name(kt_request *request, const char *name, kt_verdict verdict)
{
    const kt_catalog *catalog = request->broker->catalog;
    kt_error why;
    if (kt_topic_name_check(name, &why) != KT_OK)
        return kt_refuse(request, verdict, KT_ERR_INVALID_TOPIC_EXCEPTION,
                         "Topic name is invalid: %s", why.message);
    if (kt_catalog_find(catalog, kt_span_of(name)))
        return kt_refuse(request, verdict, KT_ERR_TOPIC_ALREADY_EXISTS,
                         "Topic '%s' already exists.", name);
    const kt_topic *alike = kt_catalog_find_alike(catalog, kt_span_of(name));
    if (alike)
        return kt_refuse(request, verdict, KT_ERR_INVALID_TOPIC_EXCEPTION,
                         "Topic '%s' collides with existing topic: %s", name, alike->name);
    if (kt_is_reserved_name(name))
        return kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST,
                         "Creation of internal topic %s is prohibited.", name);
    return true;
}

bool kt_is_reserved_name(const char *name)
{
    return strcmp(name, "__consumer_offsets") == 0 || strcmp(name, "__transaction_state") == 0 ||
           strcmp(name, "__cluster_metadata") == 0;
}

bool kt_check_replication_factor(kt_request *request, int64_t factor, kt_verdict verdict)
{
    if (factor < 1)
        return kt_refuse(
            request, verdict, KT_ERR_INVALID_REPLICATION_FACTOR,
            "Replication factor must be larger than 0, or -1 to use the default value.");
    if (factor > 1)
        return kt_refuse(request, verdict, KT_ERR_INVALID_REPLICATION_FACTOR,
                         "The target replication factor of %" PRId64
                         " cannot be reached because only 1 broker(s) are registered. " ONE_NODE,
                         factor);
    return true;
}

bool kt_check_replicas(kt_request *request, const int32_t *ids, size_t count, kt_verdict verdict)
{
    int64_t node_id = request->broker->settings->node_id;
    if (count == 1 && ids[0] == node_id)
        return true;
    return kt_refuse(request, verdict, KT_ERR_INVALID_REPLICA_ASSIGNMENT,
                     "Each partition must be assigned to broker %" PRId64 " alone. " ONE_NODE,
                     node_id);
}
