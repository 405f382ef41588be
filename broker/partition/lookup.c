/* The one place where the data path asks the catalog. */
#include "broker/partition/access.h"
#include "broker/topics/catalog.h"
#include "protocol/error_code.h"

int16_t kt_partition_lookup(const kt_broker *broker, const char *topic, int32_t index,
                            int32_t leader_epoch, kt_partition **out)
{
    *out = kt_catalog_partition(broker->catalog, kt_span_of(topic), index);
    if (!*out)
        return KT_ERR_UNKNOWN_TOPIC_OR_PARTITION;
    if (leader_epoch == -1 || leader_epoch == KT_LEADER_EPOCH)
        return KT_ERR_NONE;
    return leader_epoch < KT_LEADER_EPOCH ? KT_ERR_FENCED_LEADER_EPOCH
                                          : KT_ERR_UNKNOWN_LEADER_EPOCH;
}
