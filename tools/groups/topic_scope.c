#include "tools/groups/topic_scope.h"

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "tools/common/messages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    WHOLE_TOPIC = -1
};

static kt_status parse_partitions(const char *topic, const char *list, kt_group_offsets *named,
                                  kt_error *err)
{
    size_t before = named->count;
    kt_status rc = KT_OK;
    kt_span rest = kt_span_of(list);
    for (kt_span item; rc == KT_OK && kt_list_next(&rest, ',', &item);) {
        int64_t partition;
        if (!kt_parse_int(item, 0, INT32_MAX, &partition))
            return kt_fail(err, KT_EINVAL, "'%s' is not a partition's number", kt_show(item).text);
        rc = kt_group_offsets_add(named, topic, (int32_t)partition, KT_NO_OFFSET, err);
    }
    if (rc == KT_OK && named->count == before)
        return kt_fail(err, KT_EINVAL, "expected partitions after the colon, such as 0,1");
    return rc;
}

static kt_status parse_item(const char *text, kt_group_offsets *named, kt_error *err)
{
    size_t len = strcspn(text, ":");
    char *topic = strndup(text, len);
    kt_status rc = topic ? kt_topic_name_check(topic, err) : kt_fail_nomem(err);
    if (rc == KT_OK && text[len])
        rc = parse_partitions(topic, text + len + 1, named, err);
    else if (rc == KT_OK)
        rc = kt_group_offsets_add(named, topic, WHOLE_TOPIC, KT_NO_OFFSET, err);
    free(topic);
    return rc == KT_OK ? rc : kt_wrap(err, rc, "--topic %s", KT_SHOW(text));
}

static kt_status parse(const kt_strings *topics, kt_group_offsets *named, kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < topics->count; i++)
        rc = parse_item(topics->items[i], named, err);
    kt_group_offsets_sort(named);
    return rc;
}

kt_status kt_topic_scope_check(const kt_strings *topics, kt_error *err)
{
    kt_group_offsets named = {0};
    kt_status rc = parse(topics, &named, err);
    kt_group_offsets_clear(&named);
    return rc;
}

static void report_missing(const kt_topology *topology, const char *name)
{
    kt_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < topology->topic_count; i++)
        kt_suggest_offer(&suggestion, topology->topics[i].name);
    if (suggestion.best)
        kt_say_error("topic '%s' does not exist; did you mean '%s'?", name, suggestion.best);
    else
        kt_say_error("topic '%s' does not exist", name);
}

/* How many partitions the item's topic has; 0, once reported, if the item names nothing. */
static int32_t look_up(const kt_topology *topology, const kt_group_offset *item)
{
    const kt_topic_info *topic = kt_topology_topic(topology, item->topic);
    if (!topic)
        report_missing(topology, item->topic);
    else if (topic->partition_count == 0)
        kt_say_error("the cluster cannot describe topic '%s'", item->topic);
    else if (item->partition >= topic->partition_count)
        kt_say_error("topic '%s' has no partition %" PRId32 "; its last is %" PRId32, item->topic,
                     item->partition, topic->partition_count - 1);
    else
        return topic->partition_count;
    return 0;
}

/* Both lists are sorted, so a repeat can only be covered by the last entry. */
static kt_status add_once(kt_group_offsets *out, const char *topic, int32_t partition,
                          kt_error *err)
{
    const kt_group_offset *last = out->count ? &out->items[out->count - 1] : NULL;
    if (last && last->partition >= partition && strcmp(last->topic, topic) == 0)
        return KT_OK;
    return kt_group_offsets_add(out, topic, partition, KT_NO_OFFSET, err);
}

kt_status kt_topic_scope_resolve(const kt_groups_session *session, const kt_strings *topics,
                                 kt_group_offsets *out, bool *complete, kt_error *err)
{
    kt_group_offsets named = {0};
    kt_topology topology = {0};
    kt_status rc = parse(topics, &named, err);
    if (rc == KT_OK)
        rc = kt_client_metadata(session->client, NULL, session->timeout_ms, &topology, err);
    for (size_t i = 0; rc == KT_OK && i < named.count; i++) {
        const kt_group_offset *item = &named.items[i];
        int32_t count = look_up(&topology, item);
        if (count == 0)
            *complete = false;
        else if (item->partition != WHOLE_TOPIC)
            rc = add_once(out, item->topic, item->partition, err);
        else
            for (int32_t partition = 0; rc == KT_OK && partition < count; partition++)
                rc = add_once(out, item->topic, partition, err);
    }
    kt_topology_clear(&topology);
    kt_group_offsets_clear(&named);
    return rc;
}
