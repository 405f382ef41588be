#include "tools/topics/request.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/common/option_value.h"
#include "tools/topics/assignment.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const action_names[KT_TOPICS_ACTION_COUNT] = {
    [KT_TOPICS_LIST] = "list",   [KT_TOPICS_DESCRIBE] = "describe", [KT_TOPICS_CREATE] = "create",
    [KT_TOPICS_ALTER] = "alter", [KT_TOPICS_DELETE] = "delete",     [KT_TOPICS_OFFSETS] = "offsets",
};

enum {
    LIST = 1 << KT_TOPICS_LIST,
    DESCRIBE = 1 << KT_TOPICS_DESCRIBE,
    CREATE = 1 << KT_TOPICS_CREATE,
    ALTER = 1 << KT_TOPICS_ALTER,
    DELETE = 1 << KT_TOPICS_DELETE,
    OFFSETS = 1 << KT_TOPICS_OFFSETS,
};

bool kt_topics_request_filters(const kt_topics_request *request)
{
    return request->under_replicated || request->unavailable || request->under_min_isr ||
           request->at_min_isr;
}

static kt_status choose_action(kt_topics_request *request, kt_error *err)
{
    const char *chosen = NULL;
    for (int action = 0; action < KT_TOPICS_ACTION_COUNT; action++) {
        if (!request->action_flags[action])
            continue;
        if (chosen)
            return kt_fail(err, KT_EINVAL, "give exactly one action, not both --%s and --%s",
                           chosen, action_names[action]);
        chosen = action_names[action];
        request->action = (kt_topics_action)action;
    }
    if (!chosen)
        return kt_fail(err, KT_EINVAL,
                       "give exactly one action: --list, --describe, --create, --alter, --delete "
                       "or --offsets");
    return KT_OK;
}

static kt_status check_flags_suit_action(const kt_topics_request *request, kt_error *err)
{
    const struct {
        const char *name;
        bool given;
        int actions;
    } flags[] = {
        {"partitions", request->partitions_text != NULL, CREATE | ALTER | OFFSETS},
        {"topic-partitions", request->topic_partitions != NULL, OFFSETS},
        {"time", request->time_text != NULL, OFFSETS},
        {"replication-factor", request->replication_factor != KT_UNSET, CREATE},
        {"replica-assignment", request->replica_assignment != NULL, CREATE | ALTER},
        {"config", request->configs.count > 0, CREATE | ALTER},
        {"delete-config", request->deleted_configs.count > 0, ALTER},
        {"if-exists", request->if_exists, DESCRIBE | ALTER | DELETE | OFFSETS},
        {"if-not-exists", request->if_not_exists, CREATE},
        {"exclude-internal", request->exclude_internal, LIST | DESCRIBE | OFFSETS},
        {"json", request->json, LIST | DESCRIBE | OFFSETS},
        {"under-replicated-partitions", request->under_replicated, DESCRIBE},
        {"unavailable-partitions", request->unavailable, DESCRIBE},
        {"under-min-isr-partitions", request->under_min_isr, DESCRIBE},
        {"at-min-isr-partitions", request->at_min_isr, DESCRIBE},
        {"topics-with-overrides", request->with_overrides, DESCRIBE},
    };
    for (size_t i = 0; i < KT_COUNT(flags); i++) {
        if (flags[i].given && !(flags[i].actions & 1 << request->action))
            return kt_fail(err, KT_EINVAL, "--%s cannot be used with --%s", flags[i].name,
                           action_names[request->action]);
    }
    if (request->with_overrides && kt_topics_request_filters(request))
        return kt_fail(err, KT_EINVAL,
                       "--topics-with-overrides shows no partitions, so it cannot be used with a "
                       "partition filter");
    return KT_OK;
}

static kt_status check_topic(const kt_topics_request *request, kt_error *err)
{
    if (!request->topic && 1 << request->action & (CREATE | ALTER | DELETE))
        return kt_fail(err, KT_EINVAL, "--%s needs --topic", action_names[request->action]);
    if (request->topic && !*request->topic)
        return kt_fail(err, KT_EINVAL, "--topic is empty");
    if (request->action == KT_TOPICS_CREATE)
        return kt_topic_name_check(request->topic, err);
    return KT_OK;
}

/* `value` is NULL for a removal. The last value of a name wins, as with Kafka's tool. */
static kt_status add_change(kt_topics_request *request, kt_span name, const char *value,
                            kt_error *err)
{
    for (size_t i = 0; i < request->change_count; i++) {
        kt_config_change *change = &request->changes[i];
        if (!kt_span_is(name, change->name))
            continue;
        if (change->value && !value)
            return kt_fail(err, KT_EINVAL, "%s is in both --config and --delete-config",
                           change->name);
        change->value = value;
        return KT_OK;
    }
    if (!kt_array_reserve((void *)&request->changes, &request->change_capacity,
                          request->change_count + 1, sizeof *request->changes))
        return kt_fail_nomem(err);
    char *copy = kt_span_dup(name);
    if (!copy)
        return kt_fail_nomem(err);
    request->changes[request->change_count++] = (kt_config_change){copy, value};
    return KT_OK;
}

static kt_status collect_changes(kt_topics_request *request, kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < request->configs.count; i++) {
        const kt_pair *pair = &request->configs.items[i];
        rc = add_change(request, kt_span_of(pair->name), kt_trim(kt_span_of(pair->value)).at, err);
    }
    for (size_t i = 0; rc == KT_OK && i < request->deleted_configs.count; i++) {
        kt_span rest = kt_span_of(request->deleted_configs.items[i]);
        for (kt_span name; rc == KT_OK && kt_list_next(&rest, ',', &name);)
            rc = add_change(request, name, NULL, err);
    }
    if (rc == KT_OK && request->action == KT_TOPICS_ALTER && request->change_count == 0 &&
        request->partitions == KT_UNSET)
        return kt_fail(err, KT_EINVAL, "--alter needs --partitions, --config or --delete-config");
    return rc;
}

static kt_status read_assignment(kt_topics_request *request, kt_error *err)
{
    bool creating = request->action == KT_TOPICS_CREATE;
    if (creating && (request->partitions != KT_UNSET || request->replication_factor != KT_UNSET))
        return kt_fail(err, KT_EINVAL,
                       "--replica-assignment gives both counts, so it cannot be used with "
                       "--partitions or --replication-factor");
    if (!creating && request->partitions == KT_UNSET)
        return kt_fail(err, KT_EINVAL, "--alter with --replica-assignment needs --partitions");

    kt_status rc = kt_assignment_parse(request->replica_assignment, &request->assignment, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "--replica-assignment");
    if (!creating && request->assignment.partition_count != (size_t)request->partitions)
        return kt_fail(err, KT_EINVAL,
                       "--replica-assignment must list all %" PRId64
                       " partitions, the existing ones too, but has %zu",
                       request->partitions, request->assignment.partition_count);
    return KT_OK;
}

static kt_status read_partition_count(kt_topics_request *request, kt_error *err)
{
    static const kt_option count = {.type = KT_OPTION_INT, .min = 1, .max = INT32_MAX};
    if (!request->partitions_text)
        return KT_OK;
    return kt_option_store(&count, "partitions", request->partitions_text, &request->partitions,
                           err);
}

static kt_status read_offset_flags(kt_topics_request *request, kt_error *err)
{
    if (request->topic_partitions && (request->topic || request->partitions_text))
        return kt_fail(err, KT_EINVAL,
                       "--topic-partitions cannot be used with --topic or --partitions");
    kt_status rc = kt_offset_time_parse(request->time_text, &request->time, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "--time");
    kt_partition_filter *filter = &request->partition_filter;
    if (request->topic_partitions)
        rc = kt_partition_filter_add_topics(filter, request->topic_partitions, err);
    else if (request->partitions_text)
        rc = kt_partition_filter_add_numbers(filter, request->partitions_text, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "--%spartitions", request->topic_partitions ? "topic-" : "");
    return KT_OK;
}

kt_status kt_topics_request_check(kt_topics_request *request, kt_error *err)
{
    request->partitions = KT_UNSET;
    kt_status rc = choose_action(request, err);
    if (rc == KT_OK)
        rc = check_flags_suit_action(request, err);
    if (rc == KT_OK)
        rc = check_topic(request, err);
    if (rc == KT_OK)
        rc = request->action == KT_TOPICS_OFFSETS ? read_offset_flags(request, err)
                                                  : read_partition_count(request, err);
    if (rc == KT_OK && request->replica_assignment)
        rc = read_assignment(request, err);
    if (rc == KT_OK)
        rc = collect_changes(request, err);
    return rc;
}

void kt_topics_request_clear(kt_topics_request *request)
{
    for (size_t i = 0; i < request->change_count; i++)
        free((void *)request->changes[i].name);
    free(request->changes);
    kt_partition_filter_clear(&request->partition_filter);
    kt_assignment_clear(&request->assignment);
}
