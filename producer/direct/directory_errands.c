/* The directory's three questions: when each is due, how it is put, and what its answer means. */
#include "producer/direct/directory_state.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>
#include <sys/eventfd.h>

enum {
    LEAST_SPACING_MS = 10,
    MOST_ID_DOUBLINGS = 6, /* of LEAST_SPACING_MS */
    TOPIC_RESOURCE = 2,
};

static const char min_isr_name[] = "min.insync.replicas";

static int64_t next_refresh(const kt_directory *directory, const kt_map_topic *topic)
{
    int64_t spacing = directory->settings->retry_backoff_ms;
    if (!topic->answered)
        return 0;
    return topic->answered_at + (spacing > LEAST_SPACING_MS ? spacing : LEAST_SPACING_MS);
}

void kt_directory_wish(kt_directory *directory, kt_map_topic *topic, bool urgent)
{
    kt_map_wish(&directory->map, topic, directory->serial + 1);
    int64_t due = urgent ? 0 : next_refresh(directory, topic);
    if (due < directory->metadata_due) {
        directory->metadata_due = due;
        eventfd_write(directory->work_fd, 1);
    }
}

static int64_t metadata_due(const kt_directory *directory)
{
    return directory->wants_any_answer ? 0 : directory->metadata_due;
}

static void compose_metadata(kt_directory *directory, kt_contact *contact, kt_arena *arena,
                             void *body)
{
    kt_metadata_request *request = body;
    request->allow_auto_topic_creation = directory->settings->producer.allow_auto_create_topics;
    request->topics.is_null = false;
    contact->serial = ++directory->serial;
    for (const kt_map_topic *topic = directory->map.wanted; topic; topic = topic->next_wanted) {
        kt_metadata_request_topic *item = kt_items_add(arena, &request->topics);
        if (item)
            item->name = topic->info.name;
    }
}

static void schedule_metadata(kt_directory *directory)
{
    directory->metadata_due = KT_NEVER;
    for (const kt_map_topic *topic = directory->map.wanted; topic; topic = topic->next_wanted) {
        int64_t due = topic->waiters ? 0 : next_refresh(directory, topic);
        if (due < directory->metadata_due)
            directory->metadata_due = due;
    }
}

static kt_status learn_metadata(kt_directory *directory, kt_contact *contact, const void *answer,
                                int64_t now, kt_error *err)
{
    if (!answer)
        return kt_fail(err, KT_EUNSUPPORTED, "it takes no Metadata request that kt knows");
    kt_map_news news;
    kt_status rc = kt_map_learn(&directory->map, answer, contact->serial, now, &news, err);
    if (news.changed)
        atomic_fetch_add(&directory->version, 1);
    schedule_metadata(directory);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "its metadata is unusable");
    kt_health_note_answer(&directory->watch.health, now);
    directory->answers++;
    directory->wants_any_answer = false;
    if (news.doubtful)
        return KT_ESTATE;
    /* A broker that is cut off from its controller gives the same answer for ever. */
    contact->fruitless = news.changed ? 0 : contact->fruitless + 1;
    return KT_OK;
}

const kt_errand kt_errand_metadata = {
    .api_key = KT_API_METADATA,
    .min_version = 1,
    .max_version = 12,
    .due = metadata_due,
    .compose = compose_metadata,
    .learn = learn_metadata,
};

void kt_directory_wish_id(kt_directory *directory)
{
    if (directory->producer.stage != KT_ID_UNWANTED)
        return;
    directory->producer.stage = KT_ID_WANTED;
    directory->producer.ever_wanted = true;
    directory->producer.attempts = 0;
    eventfd_write(directory->work_fd, 1);
}

static int64_t id_due(const kt_directory *directory)
{
    return directory->producer.stage == KT_ID_WANTED ? directory->producer.due : KT_NEVER;
}

static void compose_id(kt_directory *directory, kt_contact *contact, kt_arena *arena, void *body)
{
    (void)directory, (void)contact, (void)arena;
    kt_init_producer_id_request *request = body;
    request->transactional_id = NULL;
    request->transaction_timeout_ms = INT32_MAX;
}

static bool may_pass(int16_t error_code)
{
    switch (error_code) {
    case KT_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case KT_ERR_COORDINATOR_NOT_AVAILABLE:
    case KT_ERR_NOT_COORDINATOR:
    case KT_ERR_CONCURRENT_TRANSACTIONS:
    case KT_ERR_REQUEST_TIMED_OUT:
    case KT_ERR_NETWORK_EXCEPTION:
        return true;
    default:
        return false;
    }
}

static void judge_id(const kt_init_producer_id_response *answer, kt_error *failure)
{
    *failure = (kt_error){0};
    if (!answer || answer->error_code == KT_ERR_UNSUPPORTED_VERSION)
        kt_fail(failure, KT_EUNSUPPORTED,
                "the cluster gives no producer ids; set enable.idempotence=false");
    else if (answer->error_code == KT_ERR_CLUSTER_AUTHORIZATION_FAILED)
        kt_fail(failure, KT_EDENIED,
                "the cluster's ACLs deny this user a producer id; it needs Write on a topic, or "
                "before Kafka 2.8 IdempotentWrite on the cluster");
    else if (answer->error_code)
        kt_fail(failure, KT_EBROKER, "the cluster refuses a producer id: %s",
                kt_error_code_name(answer->error_code));
}

static kt_status learn_id(kt_directory *directory, kt_contact *contact, const void *body,
                          int64_t now, kt_error *err)
{
    const kt_init_producer_id_response *answer = body;
    if (directory->producer.stage != KT_ID_WANTED)
        return KT_OK; /* another broker was quicker */
    if (answer && !answer->error_code && (answer->producer_id < 0 || answer->producer_epoch < 0))
        return kt_fail(err, KT_ECORRUPT, "it gave a negative producer id or epoch");
    if (answer && may_pass(answer->error_code)) {
        /* A broker's first id is always refused so, while it fetches a block of them. */
        directory->producer.due = now + (LEAST_SPACING_MS << directory->producer.attempts);
        directory->producer.attempts += directory->producer.attempts < MOST_ID_DOUBLINGS;
        contact->fruitless++;
        return KT_OK;
    }
    judge_id(answer, &directory->producer.failure);
    directory->producer.stage = KT_ID_SETTLED;
    if (directory->producer.failure.code != KT_OK) {
        directory->producer.due = now + directory->settings->retry_backoff_ms;
    } else if (answer) {
        directory->producer.id = answer->producer_id;
        directory->producer.epoch = answer->producer_epoch;
    }
    return KT_OK;
}

const kt_errand kt_errand_producer_id = {
    .api_key = KT_API_INIT_PRODUCER_ID,
    .max_version = 4,
    .due = id_due,
    .compose = compose_id,
    .learn = learn_id,
};

void kt_directory_wish_min_isr(kt_directory *directory, kt_map_topic *topic)
{
    if (topic->wants_min_isr)
        return;
    topic->wants_min_isr = true;
    directory->min_isr_wishes++;
    eventfd_write(directory->work_fd, 1);
}

static int64_t min_isr_due(const kt_directory *directory)
{
    return directory->min_isr_wishes ? 0 : KT_NEVER;
}

static void compose_min_isr(kt_directory *directory, kt_contact *contact, kt_arena *arena,
                            void *body)
{
    (void)contact;
    kt_describe_configs_request *request = body;
    for (size_t i = 0; i < directory->map.topic_count; i++) {
        kt_map_topic *topic = directory->map.topics[i];
        kt_describe_configs_request_resource *item =
            topic->wants_min_isr ? kt_items_add(arena, &request->resources) : NULL;
        if (!item || !kt_items_alloc(arena, &item->configuration_keys, 1))
            continue;
        item->resource_type = TOPIC_RESOURCE;
        item->resource_name = topic->info.name;
        item->configuration_keys.items[0] = min_isr_name;
        item->configuration_keys.is_null = false;
        topic->asked_min_isr = true;
    }
}

static int32_t min_isr_in(const kt_describe_configs_response_resource *result)
{
    for (size_t i = 0; !result->error_code && i < result->configs.count; i++) {
        const kt_describe_configs_response_config *config = &result->configs.items[i];
        int64_t value;
        if (config->value && strcmp(config->name, min_isr_name) == 0 &&
            kt_parse_int(kt_span_of(config->value), 1, INT32_MAX, &value))
            return (int32_t)value;
    }
    return 0;
}

/* It only improves a message, so a refusal is not followed up. */
static kt_status learn_min_isr(kt_directory *directory, kt_contact *contact, const void *body,
                               int64_t now, kt_error *err)
{
    (void)contact, (void)err;
    const kt_describe_configs_response *answer = body;
    for (size_t i = 0; answer && i < answer->results.count; i++) {
        kt_map_topic *topic = kt_map_find(&directory->map, answer->results.items[i].resource_name);
        if (topic)
            topic->min_isr = min_isr_in(&answer->results.items[i]);
    }
    for (size_t i = 0; i < directory->map.topic_count; i++) {
        kt_map_topic *topic = directory->map.topics[i];
        if (!topic->wants_min_isr || (answer && !topic->asked_min_isr))
            continue;
        topic->wants_min_isr = topic->asked_min_isr = false;
        topic->min_isr_at = now;
        directory->min_isr_wishes--;
    }
    return KT_OK;
}

const kt_errand kt_errand_min_isr = {
    .api_key = KT_API_DESCRIBE_CONFIGS,
    .max_version = 4,
    .due = min_isr_due,
    .compose = compose_min_isr,
    .learn = learn_min_isr,
};
