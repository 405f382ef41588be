/* Keys that Flume ignores in silence: read as what was meant where that is certain, else named. */
#include "agent/config/draft.h"

#include <stdlib.h>
#include <string.h>

static kt_span first_word(const char *key)
{
    return (kt_span){key, strcspn(key, ".")};
}

static void correct_key(kt_draft *draft, kt_setting *setting, const char *rest)
{
    kt_span name = first_word(rest);
    bool is_sinks_channel = strcmp(rest + name.len, ".channels") == 0 &&
                            !kt_draft_part(draft, KT_PART_SOURCE, name) &&
                            kt_draft_part(draft, KT_PART_SINK, name);
    kt_buffer meant = {0};
    if (is_sinks_channel)
        kt_buffer_printf(&meant, "%ssinks.%.*s.channel", draft->prefix, KT_SPAN_ARGS(name));
    else
        kt_buffer_printf(&meant, "%ssources.%s", draft->prefix, rest);
    char *key = kt_flow_got(draft->flow, strdup(kt_buffer_text(&meant)));
    kt_flow_release(draft->flow, &meant);
    if (!key)
        return;
    if (kt_settings_find(&draft->settings, "", key)) {
        kt_flow_find(draft->flow, KT_FINDING_WARNING, setting->place,
                     "%s is ignored, as %s is set too; remove this line", KT_SHOW(setting->key),
                     KT_SHOW(key));
        setting->used = true;
        free(key);
        return;
    }
    kt_flow_find(draft->flow, KT_FINDING_WARNING, setting->place,
                 "%s, which Flume ignores, is read as %s; write that", KT_SHOW(setting->key),
                 KT_SHOW(key));
    free(setting->key);
    setting->key = key;
}

void kt_draft_correct_keys(kt_draft *draft)
{
    for (size_t i = 0; i < draft->settings.count; i++) {
        kt_setting *setting = &draft->settings.items[i];
        const char *rest = kt_setting_under(setting, draft->prefix);
        if (rest && kt_starts_with(rest, "source."))
            correct_key(draft, setting, rest + strlen("source."));
    }
}

/* One warning stands for all of a part's settings. */
static void use_all_under(kt_draft *draft, kt_span prefix)
{
    for (size_t i = 0; i < draft->settings.count; i++) {
        kt_setting *setting = &draft->settings.items[i];
        if (strncmp(setting->key, prefix.at, prefix.len) == 0 && setting->key[prefix.len] == '.')
            setting->used = true;
    }
}

static void report_unlisted(kt_draft *draft, kt_setting *setting, kt_part_kind kind,
                            const char *rest)
{
    kt_span name = first_word(rest);
    kt_shown shown = kt_show(name);
    if (!rest[name.len])
        kt_flow_find(draft->flow, KT_FINDING_WARNING, setting->place,
                     "%s is ignored; a property is written %s%s.NAME.PROPERTY",
                     KT_SHOW(setting->key), draft->prefix, kt_part_lists[kind]);
    else if (!kt_draft_part(draft, kind, name))
        kt_flow_find(draft->flow, KT_FINDING_WARNING, setting->place,
                     "%s %s is ignored, as it is not listed; add it to %s%s, or correct the name",
                     kt_part_nouns[kind], shown.text, draft->prefix, kt_part_lists[kind]);
    use_all_under(draft, (kt_span){setting->key, (size_t)(rest - setting->key) + name.len});
}

static void report_own(kt_draft *draft, kt_setting *setting, const char *rest)
{
    kt_span word = first_word(rest);
    kt_shown typed = kt_show(word);
    kt_suggestion nearest = {.typed = typed.text};
    for (kt_part_kind kind = 0; kind < KT_PART_KINDS; kind++) {
        if (kt_span_is(word, kt_part_lists[kind]) && rest[word.len]) {
            report_unlisted(draft, setting, kind, rest + word.len + 1);
            return;
        }
        kt_suggest_offer(&nearest, kt_part_lists[kind]);
    }
    if (nearest.best)
        kt_flow_find(draft->flow, KT_FINDING_WARNING, setting->place,
                     "%s is ignored; did you mean %s%s%s?", KT_SHOW(setting->key), draft->prefix,
                     nearest.best, KT_SHOW(rest + word.len));
    else
        kt_flow_find(draft->flow, KT_FINDING_WARNING, setting->place,
                     "%s is ignored; expected sources, channels, sinks or sinkgroups after %s",
                     KT_SHOW(setting->key), draft->prefix);
}

/* One file may hold several agents. A key of one that lists no channels is a slip. */
static void report_foreign(kt_draft *draft, kt_setting *setting)
{
    kt_span agent = first_word(setting->key);
    const char *rest = setting->key + agent.len + (setting->key[agent.len] == '.');
    for (kt_part_kind kind = 0; kind < KT_PART_KINDS; kind++)
        if (kt_span_is(first_word(rest), kt_part_lists[kind]) &&
            !kt_settings_find(&draft->settings, kt_show(agent).text, ".channels"))
            kt_flow_find(draft->flow, KT_FINDING_WARNING, setting->place,
                         "%s is ignored, as there is no agent %s; did you mean %s%s?",
                         KT_SHOW(setting->key), kt_show(agent).text, draft->prefix, KT_SHOW(rest));
}

void kt_draft_report_strays(kt_draft *draft)
{
    for (size_t i = 0; i < draft->settings.count; i++) {
        kt_setting *setting = &draft->settings.items[i];
        if (setting->used || !*setting->value)
            continue;
        const char *rest = kt_setting_under(setting, draft->prefix);
        if (rest)
            report_own(draft, setting, rest);
        else
            report_foreign(draft, setting);
    }
}

void kt_draft_report_absent_agent(kt_draft *draft)
{
    kt_buffer others = {0};
    for (size_t i = 0; i < draft->settings.count; i++) {
        const char *key = draft->settings.items[i].key;
        kt_span agent = first_word(key);
        if (strcmp(key + agent.len, ".channels") == 0 && !kt_span_is(agent, draft->flow->agent))
            kt_buffer_printf(&others, "%s%s", others.len ? ", " : "", kt_show(agent).text);
    }
    if (others.len)
        kt_flow_find(draft->flow, KT_FINDING_FAULT, KT_NOWHERE,
                     "there is no agent %s in the configuration; give --name one of: %s",
                     draft->flow->agent, kt_buffer_text(&others));
    else
        kt_flow_find(draft->flow, KT_FINDING_FAULT, KT_NOWHERE,
                     "agent %s has nothing to run; list its parts in %ssources, %schannels and "
                     "%ssinks",
                     draft->flow->agent, draft->prefix, draft->prefix, draft->prefix);
    kt_flow_release(draft->flow, &others);
}
