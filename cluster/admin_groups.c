/* Listing, describing and deleting groups. Their offsets are in admin_group_offsets.c. */
#include "cluster/admin_groups.h"

#include "base/error.h"
#include "cluster/admin.h"

#include <stdlib.h>
#include <string.h>

const char *kt_group_state_name(kt_group_state state)
{
    static const char *const names[KT_GROUP_STATE_COUNT] = {
        [KT_GROUP_STATE_UNKNOWN] = "Unknown",
        [KT_GROUP_STATE_PREPARING_REBALANCE] = "PreparingRebalance",
        [KT_GROUP_STATE_COMPLETING_REBALANCE] = "CompletingRebalance",
        [KT_GROUP_STATE_STABLE] = "Stable",
        [KT_GROUP_STATE_DEAD] = "Dead",
        [KT_GROUP_STATE_EMPTY] = "Empty",
    };
    return names[state];
}

static kt_group_state state_of(rd_kafka_consumer_group_state_t state)
{
    switch (state) {
    case RD_KAFKA_CONSUMER_GROUP_STATE_PREPARING_REBALANCE:
        return KT_GROUP_STATE_PREPARING_REBALANCE;
    case RD_KAFKA_CONSUMER_GROUP_STATE_COMPLETING_REBALANCE:
        return KT_GROUP_STATE_COMPLETING_REBALANCE;
    case RD_KAFKA_CONSUMER_GROUP_STATE_STABLE:
        return KT_GROUP_STATE_STABLE;
    case RD_KAFKA_CONSUMER_GROUP_STATE_DEAD:
        return KT_GROUP_STATE_DEAD;
    case RD_KAFKA_CONSUMER_GROUP_STATE_EMPTY:
        return KT_GROUP_STATE_EMPTY;
    default:
        return KT_GROUP_STATE_UNKNOWN;
    }
}

static char *copy_text(const char *text)
{
    return strdup(text ? text : "");
}

static kt_status outcome_of(const rd_kafka_error_t *error, kt_error *err)
{
    if (!error)
        return KT_OK;
    if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR__TIMED_OUT)
        return kt_fail(err, KT_ETIMEOUT, "the coordinator did not answer in time; it may be down");
    return kt_admin_outcome(rd_kafka_error_code(error), rd_kafka_error_string(error), err);
}

static void send_list(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                      rd_kafka_queue_t *replies, void *arguments)
{
    (void)arguments;
    rd_kafka_ListConsumerGroups(handle, options, replies);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const kt_group_listing *)a)->name, ((const kt_group_listing *)b)->name);
}

static kt_status copy_list(rd_kafka_event_t *reply, kt_group_list *out, kt_error *err)
{
    size_t count = 0;
    const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(reply, &count);
    if (count)
        out->status = outcome_of(errors[0], &out->error);

    const rd_kafka_ConsumerGroupListing_t **groups =
        rd_kafka_ListConsumerGroups_result_valid(reply, &count);
    out->items = calloc(count + 1, sizeof *out->items);
    if (!out->items)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < count; i++) {
        kt_group_listing *item = &out->items[out->count++];
        item->state = state_of(rd_kafka_ConsumerGroupListing_state(groups[i]));
        item->name = copy_text(rd_kafka_ConsumerGroupListing_group_id(groups[i]));
        if (!item->name)
            return kt_fail_nomem(err);
    }
    qsort(out->items, out->count, sizeof *out->items, by_name);
    return KT_OK;
}

kt_status kt_admin_list_groups(kt_client *client, int timeout_ms, kt_group_list *out, kt_error *err)
{
    *out = (kt_group_list){0};
    kt_admin_request request = {.operation = RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS,
                                .route = KT_ADMIN_ROUTED,
                                .timeout_ms = timeout_ms,
                                .send = send_list};
    rd_kafka_event_t *reply;
    kt_status status = kt_admin_run(client, &request, &reply, err);
    if (status != KT_OK)
        return status;
    status = copy_list(reply, out, err);
    rd_kafka_event_destroy(reply);
    if (status != KT_OK)
        kt_group_list_clear(out);
    return status;
}

void kt_group_list_clear(kt_group_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
    *list = (kt_group_list){0};
}

static kt_status copy_member(const rd_kafka_MemberDescription_t *from, kt_group_member *to,
                             kt_error *err)
{
    const char *instance_id = rd_kafka_MemberDescription_group_instance_id(from);
    bool is_static = instance_id && *instance_id;
    to->id = copy_text(rd_kafka_MemberDescription_consumer_id(from));
    to->instance_id = is_static ? strdup(instance_id) : NULL;
    to->client_id = copy_text(rd_kafka_MemberDescription_client_id(from));
    to->host = copy_text(rd_kafka_MemberDescription_host(from));
    if (!to->id || !to->client_id || !to->host || (is_static && !to->instance_id))
        return kt_fail_nomem(err);

    const rd_kafka_topic_partition_list_t *assigned =
        rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(from));
    kt_status status = KT_OK;
    for (int i = 0; assigned && i < assigned->cnt && status == KT_OK; i++)
        status = kt_group_offsets_add(&to->assignment, assigned->elems[i].topic,
                                      assigned->elems[i].partition, KT_NO_OFFSET, err);
    kt_group_offsets_sort(&to->assignment);
    return status;
}

static int by_member_id(const void *a, const void *b)
{
    return strcmp(((const kt_group_member *)a)->id, ((const kt_group_member *)b)->id);
}

static kt_status copy_description(const rd_kafka_ConsumerGroupDescription_t *from,
                                  kt_group_description *to, kt_error *err)
{
    kt_status status = outcome_of(rd_kafka_ConsumerGroupDescription_error(from), err);
    if (status != KT_OK && status != KT_ENOTFOUND)
        return status;
    to->state = status == KT_OK ? state_of(rd_kafka_ConsumerGroupDescription_state(from))
                                : KT_GROUP_STATE_DEAD;

    size_t count = rd_kafka_ConsumerGroupDescription_member_count(from);
    to->name = copy_text(rd_kafka_ConsumerGroupDescription_group_id(from));
    to->assignor = copy_text(rd_kafka_ConsumerGroupDescription_partition_assignor(from));
    to->members = calloc(count + 1, sizeof *to->members);
    const rd_kafka_Node_t *node = rd_kafka_ConsumerGroupDescription_coordinator(from);
    if (node)
        to->coordinator = (kt_broker_info){.id = rd_kafka_Node_id(node),
                                           .port = rd_kafka_Node_port(node),
                                           .host = copy_text(rd_kafka_Node_host(node))};
    if (!to->name || !to->assignor || !to->members || (node && !to->coordinator.host))
        return kt_fail_nomem(err);

    for (size_t i = 0; i < count; i++) {
        status = copy_member(rd_kafka_ConsumerGroupDescription_member(from, i),
                             &to->members[to->member_count++], err);
        if (status != KT_OK)
            return status;
    }
    qsort(to->members, count, sizeof *to->members, by_member_id);
    return KT_OK;
}

/*
 * DescribeGroups calls a group of Kafka 4's consumer protocol Dead, but ListGroups knows it. If
 * the listing fails, the coordinator's word stands.
 */
static void recognise_consumer_protocol(kt_client *client, int timeout_ms,
                                        kt_group_description *group)
{
    kt_group_list list;
    kt_error ignored;
    if (kt_admin_list_groups(client, timeout_ms, &list, &ignored) != KT_OK)
        return;
    kt_group_listing key = {.name = group->name};
    const kt_group_listing *found = bsearch(&key, list.items, list.count, sizeof key, by_name);
    if (found && found->state != KT_GROUP_STATE_DEAD) {
        group->state = found->state;
        group->members_hidden = found->state != KT_GROUP_STATE_EMPTY;
    }
    kt_group_list_clear(&list);
}

static void send_describe(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                          rd_kafka_queue_t *replies, void *arguments)
{
    rd_kafka_DescribeConsumerGroups(handle, arguments, 1, options, replies);
}

kt_status kt_admin_describe_group(kt_client *client, const char *group, int timeout_ms,
                                  kt_group_description *out, kt_error *err)
{
    *out = (kt_group_description){0};
    kt_admin_request request = {.operation = RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS,
                                .route = KT_ADMIN_ROUTED,
                                .timeout_ms = timeout_ms,
                                .send = send_describe,
                                .arguments = (void *)&group};
    rd_kafka_event_t *reply;
    kt_status status = kt_admin_run(client, &request, &reply, err);
    if (status != KT_OK)
        return status;

    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **groups =
        rd_kafka_DescribeConsumerGroups_result_groups(reply, &count);
    status = count == 1 ? copy_description(groups[0], out, err)
                        : kt_fail(err, KT_EBROKER, "the broker's reply leaves out the group");
    rd_kafka_event_destroy(reply);
    if (status != KT_OK)
        kt_group_description_clear(out);
    else if (out->state == KT_GROUP_STATE_DEAD)
        recognise_consumer_protocol(client, timeout_ms, out);
    return status;
}

void kt_group_description_clear(kt_group_description *description)
{
    for (size_t i = 0; i < description->member_count; i++) {
        kt_group_member *member = &description->members[i];
        free(member->id);
        free(member->instance_id);
        free(member->client_id);
        free(member->host);
        kt_group_offsets_clear(&member->assignment);
    }
    free(description->members);
    free(description->name);
    free(description->assignor);
    free(description->coordinator.host);
    *description = (kt_group_description){0};
}

static void send_delete(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                        rd_kafka_queue_t *replies, void *arguments)
{
    rd_kafka_DeleteGroup_t *group = rd_kafka_DeleteGroup_new(*(const char **)arguments);
    rd_kafka_DeleteGroups(handle, &group, 1, options, replies);
    rd_kafka_DeleteGroup_destroy(group);
}

static kt_status deletion_outcome(const rd_kafka_error_t *error, kt_error *err)
{
    switch (rd_kafka_error_code(error)) {
    case RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND:
        return kt_fail(err, KT_ENOTFOUND, "it does not exist");
    case RD_KAFKA_RESP_ERR_NON_EMPTY_GROUP:
        return kt_fail(err, KT_ESTATE, "it has active members; stop its consumers first");
    default:
        return outcome_of(error, err);
    }
}

kt_status kt_admin_delete_group(kt_client *client, const char *group, int timeout_ms, kt_error *err)
{
    kt_admin_request request = {.operation = RD_KAFKA_ADMIN_OP_DELETEGROUPS,
                                .route = KT_ADMIN_ROUTED,
                                .timeout_ms = timeout_ms,
                                .send = send_delete,
                                .arguments = (void *)&group};
    rd_kafka_event_t *reply;
    kt_status status = kt_admin_run(client, &request, &reply, err);
    if (status != KT_OK)
        return status;

    size_t count = 0;
    const rd_kafka_group_result_t **results = rd_kafka_DeleteGroups_result_groups(reply, &count);
    status = count == 1 ? deletion_outcome(rd_kafka_group_result_error(results[0]), err)
                        : kt_fail(err, KT_EBROKER, "the broker's reply leaves out the group");
    rd_kafka_event_destroy(reply);
    return status;
}
