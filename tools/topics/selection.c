#include "tools/topics/selection.h"

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "tools/common/messages.h"
#include "tools/common/topic_pattern.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const kt_topology *topology;
    const kt_topic_query *query;
    bool *chosen;      /* by index into the topology */
    kt_buffer missing; /* a line for each item that matched nothing */
} search;

/* The length of the first item: up to a comma that is outside every bracket. */
static size_t item_length(const char *text)
{
    size_t len = 0;
    for (int depth = 0; text[len] && (text[len] != ',' || depth > 0); len++) {
        if (text[len] == '\\' && text[len + 1])
            len++;
        else if (strchr("([{", text[len]))
            depth++;
        else if (strchr(")]}", text[len]))
            depth--;
    }
    return len;
}

/* From malloc, without surrounding spaces and quotes. */
static char *copy_item(const char *text, size_t len)
{
    static const char padding[] = " \"'";
    while (len > 0 && strchr(padding, text[len - 1]))
        len--;
    size_t skipped = len ? strspn(text, padding) : 0;
    return strndup(text + skipped, len - skipped);
}

static kt_status choose_by_pattern(search *s, const char *item, bool *found, kt_error *err)
{
    kt_topic_pattern *pattern;
    kt_status rc = kt_topic_pattern_compile(item, &pattern, err);
    for (size_t i = 0; rc == KT_OK && i < s->topology->topic_count; i++) {
        const char *name = s->topology->topics[i].name;
        bool matches = false;
        rc = kt_topic_pattern_match(pattern, name, &matches, err);
        if (matches && s->query->destructive && kt_topic_is_internal(name))
            kt_say_note("leaving %s alone; an internal topic must be named exactly", name);
        else if (matches)
            s->chosen[i] = *found = true;
    }
    kt_topic_pattern_free(pattern);
    return rc;
}

static void note_missing(search *s, const char *item)
{
    kt_suggestion suggestion = {.typed = item};
    for (size_t i = 0; i < s->topology->topic_count; i++)
        kt_suggest_offer(&suggestion, s->topology->topics[i].name);
    kt_buffer_printf(&s->missing, "%sTopic '%s' does not exist as expected",
                     s->missing.len ? "\n" : "", KT_SHOW(item));
    if (suggestion.best)
        kt_buffer_printf(&s->missing, "; did you mean '%s'?", suggestion.best);
}

static kt_status choose_item(search *s, const char *item, kt_error *err)
{
    const kt_topic_info *exact = kt_topology_topic(s->topology, item);
    if (exact) {
        s->chosen[exact - s->topology->topics] = true;
        return KT_OK;
    }
    bool found = false;
    kt_status rc = KT_OK;
    if (!s->query->destructive || kt_topic_name_check(item, NULL) != KT_OK)
        rc = choose_by_pattern(s, item, &found, err);
    if (rc == KT_OK && !found)
        note_missing(s, item);
    return rc;
}

static kt_status choose_items(search *s, const char *text, kt_error *err)
{
    kt_status rc = KT_OK;
    do {
        size_t len = item_length(text);
        char *item = copy_item(text, len);
        rc = item ? choose_item(s, item, err) : kt_fail_nomem(err);
        free(item);
        text += len;
    } while (rc == KT_OK && *text++ == ',');
    return rc;
}

static kt_status gather(search *s, kt_topic_selection *out, kt_error *err)
{
    const kt_topic_query *query = s->query;
    for (size_t i = 0; i < s->topology->topic_count; i++) {
        const char *name = s->topology->topics[i].name;
        if ((s->chosen[i] || !query->text) &&
            !(query->exclude_internal && kt_topic_is_internal(name)))
            out->names[out->count++] = name;
    }
    if (!query->text || !query->must_match)
        return KT_OK;
    if (out->count == 0 && s->missing.len == 0)
        return kt_fail(err, KT_ENOTFOUND, "'%s' matches only internal topics, which are excluded",
                       KT_SHOW(query->text));
    if (out->count == 0)
        return kt_fail(err, KT_ENOTFOUND, "%s", kt_buffer_text(&s->missing));
    /* Kafka's tool succeeds when a part of the list matches, and scripts rely on that. */
    if (s->missing.len > 0)
        kt_say_warning("%s", kt_buffer_text(&s->missing));
    return KT_OK;
}

kt_status kt_topics_select(const kt_topology *topology, const kt_topic_query *query,
                           kt_topic_selection *out, kt_error *err)
{
    search s = {topology, query, calloc(topology->topic_count + 1, sizeof *s.chosen), {0}};
    *out = (kt_topic_selection){
        .names = (const char **)calloc(topology->topic_count + 1, sizeof *out->names)};
    kt_status rc = s.chosen && out->names ? KT_OK : kt_fail_nomem(err);
    if (rc == KT_OK && query->text)
        rc = choose_items(&s, query->text, err);
    if (rc == KT_OK)
        rc = gather(&s, out, err);
    free(s.chosen);
    kt_buffer_free(&s.missing);
    return rc;
}

void kt_topic_selection_clear(kt_topic_selection *selection)
{
    free((void *)selection->names);
    *selection = (kt_topic_selection){0};
}
