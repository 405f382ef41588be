/* Keys that Flume ignores in silence: read as what was meant where that is certain, else named. */
#include "agent/config/sketch.h"

#include <stdlib.h>
#include <string.h>

static kt_span first_word(const char *key)
{
    return (kt_span){key, strcspn(key, ".")};
}

static void correct_key(kt_sketch *sketch, kt_setting *setting, const char *rest)
{
    kt_span name = first_word(rest);
    bool is_sinks_channel = strcmp(rest + name.len, ".channels") == 0 &&
                            !kt_sketch_part(sketch, KT_PART_SOURCE, name) &&
                            kt_sketch_part(sketch, KT_PART_SINK, name);
    kt_buffer meant = {0};
    if (is_sinks_channel)
        kt_buffer_printf(&meant, "%ssinks.%.*s.channel", sketch->prefix, KT_SPAN_ARGS(name));
    else
        kt_buffer_printf(&meant, "%ssources.%s", sketch->prefix, rest);
    char *key = kt_flow_got(sketch->flow, strdup(kt_buffer_text(&meant)));
    kt_flow_release(sketch->flow, &meant);
    if (!key)
        return;
    if (kt_setting_list_find(&sketch->settings, "", key)) {
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                     "%s is ignored, as %s is set too; remove this line", KT_SHOW(setting->key),
                     KT_SHOW(key));
        setting->used = true;
        free(key);
        return;
    }
    kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                 "%s, which Flume ignores, is read as %s; write that", KT_SHOW(setting->key),
                 KT_SHOW(key));
    free(setting->key);
    setting->key = key;
}

void kt_sketch_correct_keys(kt_sketch *sketch)
{
    for (size_t i = 0; i < sketch->settings.count; i++) {
        kt_setting *setting = &sketch->settings.items[i];
        const char *rest = kt_setting_under(setting, sketch->prefix);
        if (rest && kt_starts_with(rest, "source."))
            correct_key(sketch, setting, rest + strlen("source."));
    }
}

void kt_sketch_use_all(kt_sketch *sketch, const char *prefix)
{
    for (size_t i = 0; i < sketch->settings.count; i++)
        sketch->settings.items[i].used |= kt_starts_with(sketch->settings.items[i].key, prefix);
}

/* One warning stands for all of a part's settings. */
static void use_all_under(kt_sketch *sketch, kt_span prefix)
{
    for (size_t i = 0; i < sketch->settings.count; i++) {
        kt_setting *setting = &sketch->settings.items[i];
        if (strncmp(setting->key, prefix.at, prefix.len) == 0 && setting->key[prefix.len] == '.')
            setting->used = true;
    }
}

static void report_unlisted(kt_sketch *sketch, kt_setting *setting, kt_part_kind kind,
                            const char *rest)
{
    kt_span name = first_word(rest);
    kt_shown shown = kt_show(name);
    if (!rest[name.len])
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                     "%s is ignored; a property is written %s%s.NAME.PROPERTY",
                     KT_SHOW(setting->key), sketch->prefix, kt_part_lists[kind]);
    else if (!kt_sketch_part(sketch, kind, name))
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                     "%s %s is ignored, as it is not listed; add it to %s%s, or correct the name",
                     kt_part_nouns[kind], shown.text, sketch->prefix, kt_part_lists[kind]);
    use_all_under(sketch, (kt_span){setting->key, (size_t)(rest - setting->key) + name.len});
}

static void report_own(kt_sketch *sketch, kt_setting *setting, const char *rest)
{
    kt_span word = first_word(rest);
    kt_shown typed = kt_show(word);
    kt_suggestion nearest = {.typed = typed.text};
    for (kt_part_kind kind = 0; kind < KT_PART_KINDS; kind++) {
        if (kt_span_is(word, kt_part_lists[kind]) && rest[word.len]) {
            report_unlisted(sketch, setting, kind, rest + word.len + 1);
            return;
        }
        kt_suggest_offer(&nearest, kt_part_lists[kind]);
    }
    if (nearest.best)
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                     "%s is ignored; did you mean %s%s%s?", KT_SHOW(setting->key), sketch->prefix,
                     nearest.best, KT_SHOW(rest + word.len));
    else
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                     "%s is ignored; expected sources, channels, sinks or sinkgroups after %s",
                     KT_SHOW(setting->key), sketch->prefix);
}

/* One file may hold several agents. A key of one that lists no channels is a slip. */
static void report_foreign(kt_sketch *sketch, kt_setting *setting)
{
    kt_span agent = first_word(setting->key);
    const char *rest = setting->key + agent.len + (setting->key[agent.len] == '.');
    for (kt_part_kind kind = 0; kind < KT_PART_KINDS; kind++)
        if (kt_span_is(first_word(rest), kt_part_lists[kind]) &&
            !kt_setting_list_find(&sketch->settings, kt_show(agent).text, ".channels"))
            kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                         "%s is ignored, as there is no agent %s; did you mean %s%s?",
                         KT_SHOW(setting->key), kt_show(agent).text, sketch->prefix, KT_SHOW(rest));
}

void kt_sketch_report_strays(kt_sketch *sketch)
{
    for (size_t i = 0; i < sketch->settings.count; i++) {
        kt_setting *setting = &sketch->settings.items[i];
        if (setting->used || !*setting->value)
            continue;
        const char *rest = kt_setting_under(setting, sketch->prefix);
        if (rest)
            report_own(sketch, setting, rest);
        else
            report_foreign(sketch, setting);
    }
}

void kt_sketch_report_absent_agent(kt_sketch *sketch)
{
    kt_buffer others = {0};
    for (size_t i = 0; i < sketch->settings.count; i++) {
        const char *key = sketch->settings.items[i].key;
        kt_span agent = first_word(key);
        if (strcmp(key + agent.len, ".channels") == 0 && !kt_span_is(agent, sketch->flow->agent))
            kt_buffer_printf(&others, "%s%s", others.len ? ", " : "", kt_show(agent).text);
    }
    if (others.len)
        kt_flow_find(sketch->flow, KT_FINDING_FAULT, KT_NOWHERE,
                     "there is no agent %s in the configuration; give --name one of: %s",
                     sketch->flow->agent, kt_buffer_text(&others));
    else
        kt_flow_find(sketch->flow, KT_FINDING_FAULT, KT_NOWHERE,
                     "agent %s has nothing to run; list its parts in %ssources, %schannels and "
                     "%ssinks",
                     sketch->flow->agent, sketch->prefix, sketch->prefix, sketch->prefix);
    kt_flow_release(sketch->flow, &others);
}
