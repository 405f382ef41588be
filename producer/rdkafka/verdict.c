/* Saying why a record failed, where librdkafka gives only a code. */
#include "producer/rdkafka/session.h"

#include "base/clock.h"
#include "base/error.h"
#include "cluster/diagnose.h"
#include "producer/failures.h"

#include <inttypes.h>

enum {
    VERDICT_LIFE_MS = 1000,
    /* Reports wait while the cluster is asked, so a slow inquiry is not repeated soon. */
    INQUIRY_MS = 2000,
    SLOW_INQUIRY_MS = 500,
    INQUIRY_PAUSE_MS = 10000,
};

/* False if it finds no cause. */
static bool inquire(kt_session *session, kt_session_verdict *verdict)
{
    int64_t started = kt_now_ms();
    bool may_ask = !session->abandoned && started >= verdict->next_inquiry_at;
    kt_status rc =
        kt_client_explain_undelivered(session->client, verdict->topic, verdict->partition,
                                      may_ask ? INQUIRY_MS : 0, &verdict->error);
    if (kt_now_ms() - started > SLOW_INQUIRY_MS)
        verdict->next_inquiry_at = kt_deadline(INQUIRY_PAUSE_MS);
    return rc != KT_OK;
}

static void explain_timeout(kt_session *session, kt_session_verdict *verdict)
{
    kt_word_expiry(&verdict->error, inquire(session, verdict), session->settings, verdict->topic,
                   verdict->partition);
}

static void explain_purge(kt_session *session, kt_session_verdict *verdict)
{
    kt_error *err = &verdict->error;
    char reason[512];
    if (rd_kafka_fatal_error(kt_client_handle(session->client), reason, sizeof reason))
        kt_fail(err, KT_EBROKER, "the producer had to start afresh after a fatal error: %s",
                reason);
    else
        kt_word_closed(err, inquire(session, verdict));
}

static void explain_plainly(kt_session *session, kt_session_verdict *verdict)
{
    kt_status rc = kt_client_fail(session->client, verdict->code, &verdict->error);
    kt_wrap(&verdict->error, rc, "%s-%" PRId32, verdict->topic, verdict->partition);
}

static void judge(kt_session *session, kt_session_verdict *verdict)
{
    switch ((int)verdict->code) {
    case KT_RDKAFKA_BATCH_REFUSED:
        kt_fail(&verdict->error, KT_EREJECTED,
                "%s-%" PRId32 ": another record of the same batch was refused", verdict->topic,
                verdict->partition);
        break;
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
        explain_timeout(session, verdict);
        break;
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__PURGE_INFLIGHT:
    case RD_KAFKA_RESP_ERR__FATAL:
        explain_purge(session, verdict);
        break;
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
        kt_word_broker_error(&verdict->error, verdict->code, verdict->topic, verdict->partition);
        break;
    case RD_KAFKA_RESP_ERR__DESTROY: /* of the partition: the handle outlives its records */
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        kt_word_broker_error(&verdict->error, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
                             verdict->topic, verdict->partition);
        break;
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
        if (!inquire(session, verdict))
            explain_plainly(session, verdict);
        break;
    default:
        explain_plainly(session, verdict);
    }
}

const kt_error *kt_session_explain(kt_session *session, rd_kafka_resp_err_t code, const char *topic,
                                   int32_t partition)
{
    kt_session_verdict *verdict = &session->verdict;
    if (verdict->code == code && verdict->topic == topic && verdict->partition == partition &&
        kt_now_ms() < verdict->expires_at)
        return &verdict->error;
    verdict->code = code;
    verdict->topic = topic;
    verdict->partition = partition;
    judge(session, verdict);
    verdict->expires_at = kt_deadline(VERDICT_LIFE_MS);
    session->options.host.metadata_suspect(session->options.host.owner);
    return &verdict->error;
}
