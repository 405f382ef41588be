#include "tools/topics/settle.h"

#include "base/clock.h"
#include "base/text.h"
#include "tools/common/messages.h"

#include <ctype.h>
#include <poll.h>

enum {
    SETTLE_TIMEOUT_MS = 10000,
    ANSWER_TIMEOUT_MS = 2000,
    LONGEST_PAUSE_MS = 100,
};

typedef enum {
    BROKER_CURRENT,
    BROKER_BEHIND,
    BROKER_SILENT, /* down, or it will not tell us: nothing to wait for */
} broker_state;

/* Brokers report values in their own form: "Compact, delete" or 0.50 do not come back as sent. */
static bool same_value(const char *sent, const char *reported)
{
    double first;
    double second;
    if (kt_parse_double(kt_trim(kt_span_of(sent)), &first) &&
        kt_parse_double(kt_span_of(reported), &second))
        return first == second;
    for (;; sent++, reported++) {
        while (*sent == ' ')
            sent++;
        while (*reported == ' ')
            reported++;
        if (!*sent || tolower((unsigned char)*sent) != tolower((unsigned char)*reported))
            return *sent == *reported;
    }
}

static bool has_change(const kt_topic_config *config, const kt_config_change *change)
{
    const kt_topic_config_entry *entry = kt_topic_config_find(config, change->name);
    if (!entry)
        return true; /* a setting that brokers do not report */
    if (entry->source != KT_SOURCE_TOPIC)
        return !change->value;
    return change->value && (!entry->value || same_value(change->value, entry->value));
}

static broker_state check_configs(kt_topics_session *session, const kt_broker_info *broker,
                                  const kt_topics_outcome *outcome)
{
    broker_state state = BROKER_CURRENT;
    for (size_t i = 0; state == BROKER_CURRENT && i < outcome->topic_count; i++) {
        kt_topic_config config = {0};
        if (kt_admin_describe_config_at(session->client, broker->id, outcome->topics[i],
                                        ANSWER_TIMEOUT_MS, &config, NULL) != KT_OK)
            return BROKER_SILENT;
        for (size_t j = 0; j < outcome->change_count; j++) {
            if (!has_change(&config, &outcome->changes[j]))
                state = BROKER_BEHIND;
        }
        kt_topic_config_clear(&config);
    }
    return state;
}

static bool has_shape(const kt_topic_info *topic, const kt_topics_outcome *outcome)
{
    if (topic && topic->status == KT_EDENIED)
        return true;
    if (!topic || topic->status == KT_ENOTFOUND)
        return outcome->gone;
    return !outcome->gone && topic->status == KT_OK &&
           topic->partition_count >= outcome->partitions &&
           topic->partitions[topic->partition_count - 1].leader >= 0;
}

static broker_state check_metadata(kt_topics_session *session, const kt_broker_info *broker,
                                   const kt_topics_outcome *outcome)
{
    const char *only = outcome->topic_count == 1 ? outcome->topics[0] : NULL;
    kt_topology view;
    if (kt_topics_session_ask(session, broker, only, ANSWER_TIMEOUT_MS, &view, NULL) != KT_OK)
        return BROKER_SILENT;
    broker_state state = BROKER_CURRENT;
    for (size_t i = 0; i < outcome->topic_count; i++) {
        if (!has_shape(kt_topology_topic(&view, outcome->topics[i]), outcome))
            state = BROKER_BEHIND;
    }
    kt_topology_clear(&view);
    return state;
}

static broker_state check(kt_topics_session *session, const kt_broker_info *broker,
                          const kt_topics_outcome *outcome)
{
    broker_state state = BROKER_CURRENT;
    if (outcome->gone || outcome->partitions > 0)
        state = check_metadata(session, broker, outcome);
    if (state == BROKER_CURRENT && outcome->change_count > 0)
        state = check_configs(session, broker, outcome);
    if (state == BROKER_SILENT)
        kt_say_debug("not waiting for broker %d, which gave no answer", broker->id);
    return state;
}

void kt_topics_settle(kt_topics_session *session, const kt_topics_outcome *outcome)
{
    int64_t deadline = kt_deadline(SETTLE_TIMEOUT_MS);
    for (size_t i = 0; outcome->topic_count > 0 && i < session->topology.broker_count; i++) {
        const kt_broker_info *broker = &session->topology.brokers[i];
        int pause_ms = 2;
        while (check(session, broker, outcome) == BROKER_BEHIND) {
            if (kt_now_ms() >= deadline) {
                kt_say_warning("the change is made, but broker %d does not show it yet",
                               broker->id);
                return;
            }
            kt_progress_show("waiting for broker %d to see the change", broker->id);
            (void)poll(NULL, 0, pause_ms);
            pause_ms = pause_ms * 2 < LONGEST_PAUSE_MS ? pause_ms * 2 : LONGEST_PAUSE_MS;
        }
    }
}
