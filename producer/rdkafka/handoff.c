/*
 * Handing staged records to librdkafka. A different partition for each record doubles its CPU, so
 * they are first linked into a lane for each partition, which keeps their order.
 */
#include "producer/rdkafka/session.h"

#include "base/buffer.h"

static const kt_error out_of_memory = {KT_ENOMEM, "out of memory"};

static void refuse(kt_session *session, const kt_staged *staged, rd_kafka_resp_err_t code)
{
    kt_session_fail(session, staged,
                    kt_session_explain(session, code, staged->route->name, staged->partition));
}

static kt_session_lane *lane_of(const kt_session *session, const kt_staged *staged)
{
    return &session->topics[staged->route->index].lanes[staged->partition];
}

static bool make_lane(kt_session *session, const kt_staged *staged)
{
    size_t index = staged->route->index;
    if (index < session->topic_count &&
        (size_t)staged->partition < session->topics[index].lane_count)
        return true;
    if (!kt_array_reserve(&session->topics, &session->topic_count, index + 1,
                          sizeof *session->topics))
        return false;
    kt_session_topic *topic = &session->topics[index];
    if (!topic->handle)
        topic->handle =
            rd_kafka_topic_new(kt_client_handle(session->client), staged->route->name, NULL);
    return topic->handle && kt_array_reserve(&topic->lanes, &topic->lane_count,
                                             (size_t)staged->partition + 1, sizeof *topic->lanes);
}

static bool join_lane(kt_session *session, kt_staged *staged, size_t *lanes_in_use)
{
    if (!make_lane(session, staged))
        return false;
    kt_session_lane *lane = lane_of(session, staged);
    if (lane->tail) {
        lane->tail->next = staged;
    } else {
        if (!kt_array_reserve(&session->lane_heads, &session->lane_head_capacity, *lanes_in_use + 1,
                              sizeof(kt_staged *)))
            return false;
        session->lane_heads[(*lanes_in_use)++] = staged;
    }
    staged->next = NULL;
    lane->tail = staged;
    return true;
}

static size_t size_of(int32_t length_or_null)
{
    return length_or_null < 0 ? 0 : (size_t)length_or_null;
}

/* librdkafka always copies the key. */
static int copy_flag(const kt_staged *staged)
{
    return staged->borrowed ? 0 : RD_KAFKA_MSG_F_COPY;
}

/* rd_kafka_produce_batch takes neither headers nor timestamps. */
static bool is_plain(const kt_staged *staged)
{
    return !staged->header_count && !staged->timestamp_ms;
}

static rd_kafka_headers_t *build_headers(const kt_staged *staged)
{
    if (!staged->header_count)
        return NULL;
    rd_kafka_headers_t *headers = rd_kafka_headers_new(staged->header_count);
    for (uint32_t i = 0; i < staged->header_count; i++) {
        const kt_header *header = &staged->headers[i];
        rd_kafka_header_add(headers, header->name, -1, header->value.data,
                            (ssize_t)header->value.len);
    }
    return headers;
}

static void produce_one(kt_session *session, rd_kafka_topic_t *topic, const kt_staged *staged,
                        kt_session_slot *slot)
{
    rd_kafka_headers_t *headers = build_headers(staged);
    rd_kafka_resp_err_t code = rd_kafka_producev(
        kt_client_handle(session->client), RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION,
        staged->partition, RD_KAFKA_VTYPE_MSGFLAGS, copy_flag(staged), RD_KAFKA_VTYPE_KEY,
        staged->key, size_of(staged->ticket.key_len), RD_KAFKA_VTYPE_VALUE, staged->value,
        size_of(staged->ticket.value_len), RD_KAFKA_VTYPE_TIMESTAMP, staged->timestamp_ms,
        RD_KAFKA_VTYPE_HEADERS, headers, RD_KAFKA_VTYPE_OPAQUE, slot, RD_KAFKA_VTYPE_END);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        session->unreported++;
        return;
    }
    if (headers)
        rd_kafka_headers_destroy(headers);
    kt_session_return_slot(session, slot);
    refuse(session, staged, code);
}

/* The first `count` of session->messages stand for `first` and the records that follow it. */
static void produce_run(kt_session *session, rd_kafka_topic_t *topic, const kt_staged *first,
                        int count)
{
    int taken =
        rd_kafka_produce_batch(topic, first->partition, copy_flag(first), session->messages, count);
    session->unreported += (size_t)taken;
    for (int i = 0; taken < count && i < count; i++, first = first->next) {
        if (session->messages[i].err == RD_KAFKA_RESP_ERR_NO_ERROR)
            continue;
        kt_session_return_slot(session, session->messages[i]._private);
        refuse(session, first, session->messages[i].err);
    }
}

static void describe_message(rd_kafka_message_t *message, const kt_staged *staged,
                             kt_session_slot *slot)
{
    message->err = RD_KAFKA_RESP_ERR_NO_ERROR;
    message->key = (void *)staged->key;
    message->key_len = size_of(staged->ticket.key_len);
    message->payload = (void *)staged->value;
    message->len = size_of(staged->ticket.value_len);
    message->_private = slot;
}

static void produce_lane(kt_session *session, const kt_staged *head)
{
    rd_kafka_topic_t *topic = session->topics[head->route->index].handle;
    const kt_staged *run = NULL;
    int count = 0;
    for (const kt_staged *staged = head; staged; staged = staged->next) {
        kt_session_slot *slot = kt_session_take_slot(session);
        if (count && (count == KT_HANDOFF_MAX || !slot || !is_plain(staged) ||
                      staged->borrowed != run->borrowed)) {
            produce_run(session, topic, run, count);
            count = 0;
        }
        if (!slot) {
            kt_session_fail(session, staged, &out_of_memory);
            continue;
        }
        slot->ticket = staged->ticket;
        if (!is_plain(staged)) {
            produce_one(session, topic, staged, slot);
            continue;
        }
        if (!count)
            run = staged;
        describe_message(&session->messages[count++], staged, slot);
    }
    if (count)
        produce_run(session, topic, run, count);
}

void kt_session_hand_over(kt_session *session, kt_staging_block *blocks)
{
    size_t lanes_in_use = 0;
    for (kt_staging_block *block = blocks; block; block = block->next) {
        for (kt_staged *staged = kt_block_first(block), *next; staged; staged = next) {
            next = staged->next;
            if (!join_lane(session, staged, &lanes_in_use))
                kt_session_fail(session, staged, &out_of_memory);
        }
    }
    for (size_t i = 0; i < lanes_in_use; i++) {
        lane_of(session, session->lane_heads[i])->tail = NULL;
        produce_lane(session, session->lane_heads[i]);
    }
    session->options.host.settle(session->options.host.owner);
}
