/* --create, --alter and --delete. A topic that fails does not stop the others. */
#include "base/clock.h"
#include "base/error.h"
#include "base/suggest.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/topics/actions.h"
#include "tools/topics/settle.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    DELETION_TIMEOUT_MS = 10000,
    DELETION_PAUSE_MS = 50,
};

/* Changes the first of `count` topics, or more. Returns how many, and gives each an outcome. */
typedef size_t change_fn(kt_topics_session *session, const kt_topics_request *request,
                         const char *const *topics, size_t count,
                         kt_error outcomes[KT_ADMIN_MAX_DELETIONS]);

static int32_t count_or_default(int64_t count)
{
    return count == KT_UNSET ? KT_BROKER_DEFAULT : (int32_t)count;
}

/* Whether to print the confirmations that Kafka's tool gave in its --zookeeper form. */
static bool confirms(const kt_topics_request *request)
{
    return request->cluster.zookeeper && !request->cluster.bootstrap_server;
}

/* Adds the nearest setting in `known` to the message in `err`. */
static void suggest_setting(const kt_topic_config *known, const char *name, kt_error *err)
{
    kt_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < known->count; i++)
        kt_suggest_offer(&suggestion, known->entries[i].name);
    kt_error cause = *err;
    if (suggestion.best)
        kt_fail(err, cause.code, "%s; did you mean %s?", cause.message, suggestion.best);
}

/* Every topic reports every setting, so any topic can tell which name a refused one is near. */
static void explain_unknown_setting(kt_topics_session *session, const kt_topics_request *request,
                                    kt_error *err)
{
    for (size_t i = 0; session->topology.topic_count > 0 && i < request->change_count; i++) {
        const char *name = request->changes[i].name;
        const char *any_topic = session->topology.topics[0].name;
        kt_topic_config known = {0};
        if (!strstr(err->message, name) ||
            kt_topics_session_configs(session, &any_topic, 1, &known, NULL) != KT_OK)
            continue;
        if (!kt_topic_config_find(&known, name))
            suggest_setting(&known, name, err);
        kt_topic_config_clear(&known);
    }
}

/*
 * With ZooKeeper, a deleted topic keeps its name for a moment after it has left the metadata. Only
 * the broker's wording tells that from a topic that exists, which --if-not-exists would accept.
 */
static kt_status create_when_free(kt_topics_session *session, const kt_new_topic *topic,
                                  kt_error *err)
{
    int64_t deadline = kt_deadline(DELETION_TIMEOUT_MS);
    for (;;) {
        kt_status rc = kt_admin_create_topic(session->client, topic, session->timeout_ms, err);
        if (rc != KT_EEXIST || !strstr(err->message, "is marked for deletion"))
            return rc;
        if (kt_now_ms() >= deadline)
            return kt_fail(err, KT_EBROKER,
                           "Topic '%s' is marked for deletion, which ends only when every broker "
                           "that held it is up",
                           topic->name);
        kt_progress_show("waiting for the old %s to be deleted", topic->name);
        (void)poll(NULL, 0, DELETION_PAUSE_MS);
    }
}

int kt_topics_create(kt_topics_session *session, const kt_topics_request *request,
                     const kt_topic_selection *topics)
{
    (void)topics;
    if (strpbrk(request->topic, "._"))
        kt_say_plain("WARNING: Due to limitations in metric names, topics with a period ('.') or "
                     "underscore ('_') could collide. To avoid issues it is best to use either, "
                     "but not both.");
    kt_new_topic topic = {
        .name = request->topic,
        .partitions = count_or_default(request->partitions),
        .replication_factor = count_or_default(request->replication_factor),
        .assignment = request->assignment,
        .configs = request->changes,
        .config_count = request->change_count,
    };
    kt_error err;
    kt_status rc = create_when_free(session, &topic, &err);
    if (rc != KT_OK && !(rc == KT_EEXIST && request->if_not_exists)) {
        explain_unknown_setting(session, request, &err);
        return kt_failure(&err);
    }
    /* A topic that we did not see at the start may be one that someone else has just created. */
    if (rc == KT_OK || !kt_topology_topic(&session->topology, topic.name))
        kt_topics_settle(session, &(kt_topics_outcome){
                                      .topics = &topic.name, .topic_count = 1, .partitions = 1});
    if (rc == KT_OK)
        kt_output_printf("Created topic %s.\n", topic.name);
    return KT_EXIT_OK;
}

/* Brokers accept the removal of any name, so a misspelt one would pass for done. */
static kt_status check_removals(kt_topics_session *session, const kt_topics_request *request,
                                const char *topic, kt_error *err)
{
    kt_topic_config known = {0};
    kt_status rc = kt_topics_session_configs(session, &topic, 1, &known, err);
    for (size_t i = 0; rc == KT_OK && known.count > 0 && i < request->change_count; i++) {
        const kt_config_change *change = &request->changes[i];
        if (!change->value && !kt_topic_config_find(&known, change->name)) {
            rc = kt_fail(err, KT_ECONFIG, "Unknown topic config name: %s", change->name);
            suggest_setting(&known, change->name, err);
        }
    }
    kt_topic_config_clear(&known);
    return rc;
}

static kt_status alter_configs(kt_topics_session *session, const kt_topics_request *request,
                               const char *topic, kt_error *err)
{
    kt_status rc = KT_OK;
    if (request->deleted_configs.count > 0)
        rc = check_removals(session, request, topic, err);
    if (rc != KT_OK)
        return rc;
    rc = kt_admin_alter_configs(session->client, topic, request->changes, request->change_count,
                                session->timeout_ms, err);
    if (rc != KT_OK)
        explain_unknown_setting(session, request, err);
    else if (confirms(request))
        kt_output_printf("Updated config for topic %s.\n", topic);
    return rc;
}

static kt_status add_partitions(kt_topics_session *session, const kt_topics_request *request,
                                const char *topic, kt_error *err)
{
    /* The flag lists every partition; the cluster wants only the new ones. */
    size_t existing = (size_t)kt_topology_topic(&session->topology, topic)->partition_count;
    kt_assignment added = request->assignment;
    bool assigned = added.partition_count > existing;
    if (assigned) {
        added.brokers += existing * added.replica_count;
        added.partition_count -= existing;
    }
    kt_status rc = kt_admin_add_partitions(session->client, topic, (int32_t)request->partitions,
                                           assigned ? &added : NULL, session->timeout_ms, err);
    if (rc == KT_OK && confirms(request))
        kt_output_printf("Adding partitions succeeded!\n");
    return rc;
}

/* Settings go first: they can be put back if the rest fails, and partitions cannot. */
static kt_status alter_topic(kt_topics_session *session, const kt_topics_request *request,
                             const char *topic, kt_error *err)
{
    kt_status rc = request->change_count ? alter_configs(session, request, topic, err) : KT_OK;
    if (rc != KT_OK || request->partitions == KT_UNSET)
        return rc;
    rc = add_partitions(session, request, topic, err);
    if (rc != KT_OK && request->change_count)
        return kt_wrap(err, rc, "its settings are changed, but not its partitions");
    return rc;
}

static size_t alter_first(kt_topics_session *session, const kt_topics_request *request,
                          const char *const *topics, size_t count,
                          kt_error outcomes[KT_ADMIN_MAX_DELETIONS])
{
    (void)count;
    outcomes[0].code = alter_topic(session, request, topics[0], &outcomes[0]);
    return 1;
}

/* Many at once, as a request's cost grows with the number of topics in the cluster. */
static size_t delete_some(kt_topics_session *session, const kt_topics_request *request,
                          const char *const *topics, size_t count,
                          kt_error outcomes[KT_ADMIN_MAX_DELETIONS])
{
    if (count > KT_ADMIN_MAX_DELETIONS)
        count = KT_ADMIN_MAX_DELETIONS;
    kt_admin_delete_topics(session->client, topics, count, session->timeout_ms, outcomes);
    for (size_t i = 0; confirms(request) && i < count; i++) {
        if (outcomes[i].code == KT_OK)
            kt_output_printf("Topic %s is marked for deletion.\n", topics[i]);
    }
    return count;
}

/* Applies `change` to each topic, then waits for `outcome` on those where it succeeded. */
static int change_each(kt_topics_session *session, const kt_topics_request *request,
                       const kt_topic_selection *topics, change_fn *change,
                       kt_topics_outcome outcome)
{
    kt_error err;
    const char **changed = (const char **)calloc(topics->count + 1, sizeof *changed);
    if (!changed) {
        kt_fail_nomem(&err);
        return kt_failure(&err);
    }
    int status = KT_EXIT_OK;
    size_t done = 0;
    for (bool silent = false; done < topics->count && !silent;) {
        kt_error results[KT_ADMIN_MAX_DELETIONS];
        const char *const *next = &topics->names[done];
        kt_progress_show("topic %zu of %zu: %s", done + 1, topics->count, next[0]);
        size_t tried = change(session, request, next, topics->count - done, results);
        for (size_t i = 0; i < tried; i++) {
            kt_status rc = results[i].code;
            if (rc == KT_OK) {
                changed[outcome.topic_count++] = next[i];
            } else if (!(rc == KT_ENOTFOUND && request->if_exists)) {
                kt_wrap(&results[i], rc, "topic '%s'", next[i]);
                status = kt_failure(&results[i]);
            }
            silent |= rc == KT_EUNREACHABLE || rc == KT_ETIMEOUT;
        }
        done += tried;
    }
    if (done < topics->count)
        kt_say_error("stopping with %zu topics not tried", topics->count - done);
    outcome.topics = changed;
    kt_topics_settle(session, &outcome);
    free((void *)changed);
    return status;
}

int kt_topics_alter(kt_topics_session *session, const kt_topics_request *request,
                    const kt_topic_selection *topics)
{
    kt_topics_outcome outcome = {
        .partitions = request->partitions == KT_UNSET ? 0 : (int32_t)request->partitions,
        .changes = request->changes,
        .change_count = request->change_count,
    };
    return change_each(session, request, topics, alter_first, outcome);
}

int kt_topics_delete(kt_topics_session *session, const kt_topics_request *request,
                     const kt_topic_selection *topics)
{
    return change_each(session, request, topics, delete_some, (kt_topics_outcome){.gone = true});
}
