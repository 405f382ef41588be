#include "tools/consume/selection.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/suggest.h"
#include "tools/common/messages.h"
#include "tools/consume/range.h"

enum {
    START_TIMEOUT_MS = 4000,
    REFRESH_TIMEOUT_MS = 2000,
    ELECTION_PAUSE_MS = 100,
};

static kt_status choose(kt_selection *selection, const char *topic, kt_error *err)
{
    selection->topic = strdup(topic);
    return selection->topic ? kt_topic_name_check(topic, err) : kt_fail_nomem(err);
}

kt_status kt_selection_init(kt_selection *selection, const kt_consume_arguments *arguments,
                            const kt_config *config, kt_error *err)
{
    const char *exclude_internal = kt_config_get(config, "exclude.internal.topics");
    *selection = (kt_selection){
        .include = arguments->include,
        .with_internal = exclude_internal && strcasecmp(exclude_internal, "false") == 0,
        .must_exist = kt_range_has_end(arguments) || arguments->partition != KT_UNSET,
    };
    if (arguments->include)
        return kt_topic_pattern_compile(arguments->include, &selection->pattern, err);
    if (arguments->topic)
        return choose(selection, arguments->topic, err);
    const char *topic = getenv("KT_TOPIC");
    kt_status rc = topic && *topic ? choose(selection, topic, err) : KT_OK;
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "$KT_TOPIC");
}

static kt_status choose_only_topic(kt_selection *selection, const kt_topology *all, kt_error *err)
{
    const char *only = NULL;
    size_t count = 0;
    for (size_t i = 0; i < all->topic_count; i++) {
        if (!kt_topic_is_internal(all->topics[i].name)) {
            only = all->topics[i].name;
            count++;
        }
    }
    if (count == 0)
        return kt_fail(err, KT_EINVAL, "no --topic was given, and the cluster has no topics");
    if (count == 1) {
        kt_say_note("reading '%s', the cluster's only topic", only);
        return choose(selection, only, err);
    }
    kt_say_note("the cluster has %zu topics:", count);
    for (size_t i = 0; i < all->topic_count; i++)
        if (!kt_topic_is_internal(all->topics[i].name))
            kt_say_plain("  %s", all->topics[i].name);
    return kt_fail(err, KT_EINVAL, "choose one with --topic or $KT_TOPIC");
}

kt_status kt_selection_missing(const kt_selection *selection, const kt_topology *known,
                               kt_error *err)
{
    if (selection->pattern)
        return kt_fail(err, KT_ENOTFOUND, "no topic matches '%s'", selection->include);
    kt_suggestion nearest = {.typed = selection->topic};
    for (size_t i = 0; known && i < known->topic_count; i++)
        kt_suggest_offer(&nearest, known->topics[i].name);
    if (nearest.best)
        return kt_fail(err, KT_ENOTFOUND, "topic '%s' does not exist (did you mean '%s'?)",
                       selection->topic, nearest.best);
    return kt_fail(err, KT_ENOTFOUND, "topic '%s' does not exist", selection->topic);
}

static kt_status is_wanted(const kt_selection *selection, const kt_topic_info *topic, bool *wanted,
                           kt_error *err)
{
    *wanted = false;
    if (topic->status == KT_ENOTFOUND)
        return KT_OK;
    kt_status rc = KT_OK;
    if (!selection->pattern)
        *wanted = strcmp(topic->name, selection->topic) == 0;
    else if (selection->with_internal || !kt_topic_is_internal(topic->name))
        rc = kt_topic_pattern_match(selection->pattern, topic->name, wanted, err);
    if (rc != KT_OK || !*wanted || topic->status == KT_OK)
        return rc;
    if (topic->status == KT_EDENIED)
        return kt_fail(err, KT_EDENIED,
                       "not authorized to read topic '%s'; check the cluster's ACLs", topic->name);
    return kt_fail(err, topic->status, "the cluster cannot describe topic '%s' (%s)", topic->name,
                   kt_status_name(topic->status));
}

/* The wanted topics, as the cluster describes them now. */
typedef struct {
    kt_topology topology;
    const kt_topic_info **topics;
    size_t count;
    size_t capacity;
} survey;

static void survey_clear(survey *seen)
{
    kt_topology_clear(&seen->topology);
    free((void *)seen->topics);
    *seen = (survey){0};
}

static kt_status survey_take(survey *seen, const kt_selection *selection, kt_consumer *consumer,
                             int timeout_ms, kt_error *err)
{
    kt_status rc =
        kt_consumer_describe(consumer, selection->topic, timeout_ms, &seen->topology, err);
    for (size_t i = 0; rc == KT_OK && i < seen->topology.topic_count; i++) {
        bool wanted;
        if ((rc = is_wanted(selection, &seen->topology.topics[i], &wanted, err)) != KT_OK ||
            !wanted)
            continue;
        if (!kt_array_reserve((void *)&seen->topics, &seen->capacity, seen->count + 1,
                              sizeof(kt_topic_info *)))
            return kt_fail_nomem(err);
        seen->topics[seen->count++] = &seen->topology.topics[i];
    }
    return rc;
}

static kt_status survey_check(const survey *seen, kt_consumer *consumer, int timeout_ms,
                              kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < seen->count; i++)
        rc = kt_consumer_check(consumer, &seen->topology, seen->topics[i], timeout_ms, err);
    return rc;
}

/* A topic that was created a moment ago may still be electing its leaders. */
static kt_status survey_until_led(survey *seen, const kt_selection *selection,
                                  kt_consumer *consumer, kt_error *err)
{
    for (int64_t deadline = kt_deadline(START_TIMEOUT_MS);; survey_clear(seen)) {
        kt_status rc = survey_take(seen, selection, consumer, START_TIMEOUT_MS, err);
        if (rc == KT_OK)
            rc = survey_check(seen, consumer, START_TIMEOUT_MS, err);
        if (rc != KT_EREPLICAS || kt_now_ms() >= deadline)
            return rc;
        poll(NULL, 0, ELECTION_PAUSE_MS);
    }
}

static kt_status report_nothing_found(const kt_selection *selection, kt_consumer *consumer,
                                      kt_error *err)
{
    kt_topology all = {0};
    kt_consumer_describe(consumer, NULL, REFRESH_TIMEOUT_MS, &all, NULL); /* only for a hint */
    kt_status rc = kt_selection_missing(selection, &all, err);
    kt_topology_clear(&all);
    if (selection->must_exist)
        return rc;
    kt_say_warning("%s; waiting for it to be created", err->message);
    return KT_OK;
}

kt_status kt_selection_start(kt_selection *selection, kt_consumer *consumer, kt_error *err)
{
    kt_status rc = KT_OK;
    if (!selection->topic && !selection->pattern) {
        kt_topology all = {0};
        if ((rc = kt_consumer_describe(consumer, NULL, START_TIMEOUT_MS, &all, err)) == KT_OK)
            rc = choose_only_topic(selection, &all, err);
        kt_topology_clear(&all);
    }
    survey seen = {0};
    if (rc == KT_OK)
        rc = survey_until_led(&seen, selection, consumer, err);
    selection->found = seen.count > 0;
    if (rc == KT_OK && !selection->found)
        rc = report_nothing_found(selection, consumer, err);
    if (rc == KT_OK)
        rc = kt_consumer_add(consumer, seen.topics, seen.count, err);
    survey_clear(&seen);
    return rc;
}

kt_status kt_selection_refresh(kt_selection *selection, kt_consumer *consumer, kt_error *err)
{
    survey seen = {0};
    kt_status rc = survey_take(&seen, selection, consumer, REFRESH_TIMEOUT_MS, err);
    if (rc == KT_OK && selection->topic && selection->found && seen.count == 0)
        rc = kt_fail(err, KT_ENOTFOUND, "topic '%s' has been deleted", selection->topic);
    if (rc == KT_OK)
        rc = kt_consumer_add(consumer, seen.topics, seen.count, err);
    if (rc == KT_OK)
        rc = survey_check(&seen, consumer, REFRESH_TIMEOUT_MS, err);
    selection->found |= seen.count > 0;
    survey_clear(&seen);
    return rc;
}

void kt_selection_free(kt_selection *selection)
{
    free(selection->topic);
    kt_topic_pattern_free(selection->pattern);
}
