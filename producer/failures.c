#include "producer/failures.h"

#include "base/error.h"
#include "cluster/diagnose.h"
#include "protocol/error_code.h"

#include <inttypes.h>

/* NOT_LEADER_OR_FOLLOWER is absent: a leader deposed while it awaits its followers says it too. */
bool kt_error_precedes_append(int code)
{
    switch (code) {
    case KT_ERR_UNKNOWN_TOPIC_OR_PARTITION:
    case KT_ERR_INVALID_TOPIC_EXCEPTION:
    case KT_ERR_TOPIC_AUTHORIZATION_FAILED:
    case KT_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case KT_ERR_MESSAGE_TOO_LARGE:
    case KT_ERR_RECORD_LIST_TOO_LARGE:
    case KT_ERR_CORRUPT_MESSAGE:
    case KT_ERR_INVALID_RECORD:
    case KT_ERR_INVALID_TIMESTAMP:
    case KT_ERR_INVALID_REQUIRED_ACKS:
    case KT_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case KT_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
    case KT_ERR_NOT_ENOUGH_REPLICAS:
        return true;
    default:
        return false;
    }
}

static void word_plainly(kt_error *err, int code, const char *topic, int32_t partition)
{
    /* librdkafka's own errors are the codes below Kafka's, and it may not know the newest. */
    if (code < KT_ERR_UNKNOWN_SERVER_ERROR || code >= RD_KAFKA_RESP_ERR_END_ALL)
        kt_fail(err, KT_EBROKER, "Broker: %s (error code %d)", kt_error_code_name(code), code);
    else
        kt_fail(err, kt_status_from_rdkafka(code), "%s", rd_kafka_err2str(code));
    kt_wrap(err, err->code, "%s-%" PRId32, topic, partition);
}

void kt_word_broker_error(kt_error *err, int code, const char *topic, int32_t partition)
{
    switch (code) {
    case KT_ERR_MESSAGE_TOO_LARGE:
    case KT_ERR_RECORD_LIST_TOO_LARGE:
        kt_fail(err, KT_ETOOLARGE,
                "the record's batch is larger than topic %s allows; raise the topic's %s", topic,
                code == KT_ERR_MESSAGE_TOO_LARGE ? "max.message.bytes" : "segment.bytes");
        break;
    case KT_ERR_UNKNOWN_TOPIC_OR_PARTITION:
        kt_fail(err, KT_ENOTFOUND,
                "%s-%" PRId32 " is no longer known to the cluster; was topic %s deleted?", topic,
                partition, topic);
        break;
    default:
        word_plainly(err, code, topic, partition);
    }
}

void kt_word_expiry(kt_error *err, bool has_cause, const kt_settings *settings, const char *topic,
                    int32_t partition)
{
    if (!has_cause)
        kt_fail(err, KT_ETIMEOUT, "the leader of %s-%" PRId32 " did not answer", topic, partition);
    kt_wrap(err, err->code, "not acknowledged within delivery.timeout.ms (%" PRId64 ")",
            settings->producer.delivery_timeout_ms);
}

void kt_word_closed(kt_error *err, bool has_cause)
{
    static const char words[] = "the producer was closed before the record was acknowledged";
    if (has_cause)
        kt_wrap(err, KT_ECLOSED, "%s", words);
    else
        kt_fail(err, KT_ECLOSED, "%s", words);
}
