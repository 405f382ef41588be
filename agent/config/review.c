/* One part's properties, read by its type's table the way Flume reads them. */
#include "agent/config/sketch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct kt_review {
    kt_sketch *sketch;
    kt_part *part;
    int64_t transaction_capacity;
    bool faulty;
    kt_place place; /* of the value being parsed */
};

void kt_part_find(kt_sketch *sketch, kt_part *part, kt_finding_level level, kt_place place,
                  const char *format, ...)
{
    kt_buffer text = {0};
    if (part->owner)
        kt_buffer_printf(&text, "source %s: ", KT_SHOW(part->owner->name));
    kt_buffer_puts(&text, kt_part_nouns[part->kind]);
    if (part->name)
        kt_buffer_printf(&text, " %s", KT_SHOW(part->name));
    kt_buffer_puts(&text, ": ");
    va_list args;
    va_start(args, format);
    kt_append_vprintf(&text, format, args);
    va_end(args);
    kt_flow_find(sketch->flow, level, place, "%s", kt_buffer_text(&text));
    kt_flow_release(sketch->flow, &text);
    part->dropped |= level == KT_FINDING_FAULT;
    if (part->owner)
        part->owner->dropped |= part->dropped;
}

/* Under its own name, or else its old one. */
static kt_setting *find_given(const kt_sketch *sketch, const kt_part *part, const char *property)
{
    kt_setting *setting = kt_setting_list_find(&sketch->settings, part->prefix, property);
    const kt_prop *prop = part->type ? kt_props_find(part->type->props, property) : NULL;
    if (!setting && prop && prop->old_name)
        return kt_setting_list_find(&sketch->settings, part->prefix, prop->old_name);
    return setting;
}

kt_place kt_part_place(const kt_sketch *sketch, const kt_part *part, const char *property)
{
    const kt_setting *setting = property ? find_given(sketch, part, property) : NULL;
    for (size_t i = 0; property && !setting && i < sketch->settings.count; i++) {
        const char *name = kt_setting_under(&sketch->settings.items[i], part->prefix);
        if (name && kt_ends_with(property, ".") && kt_starts_with(name, property))
            setting = &sketch->settings.items[i];
    }
    return setting ? setting->place : part->place;
}

KT_PRINTF(4, 0)
static void report(kt_review *review, kt_finding_level level, const char *property,
                   const char *format, va_list args)
{
    kt_buffer buffer = {0};
    kt_append_vprintf(&buffer, format, args);
    const char *text = kt_buffer_text(&buffer);
    bool names_it = !property || kt_starts_with(text, property);
    kt_part_find(review->sketch, review->part, level,
                 kt_part_place(review->sketch, review->part, property), "%s%s%s",
                 names_it ? "" : property, names_it ? "" : ": ", text);
    kt_flow_release(review->sketch->flow, &buffer);
    review->faulty |= level == KT_FINDING_FAULT;
}

void kt_review_fault(kt_review *review, const char *property, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report(review, KT_FINDING_FAULT, property, format, args);
    va_end(args);
}

void kt_review_warn(kt_review *review, const char *property, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report(review, KT_FINDING_WARNING, property, format, args);
    va_end(args);
}

bool kt_review_given(const kt_review *review, const char *property)
{
    return kt_setting_list_find(&review->sketch->settings, review->part->prefix, property) != NULL;
}

kt_definitions kt_review_definitions(const kt_review *review)
{
    return review->sketch->definitions;
}

int64_t kt_review_transaction_capacity(const kt_review *review)
{
    return review->transaction_capacity;
}

void kt_review_batch_size(kt_review *review, const char *property, int64_t batch_size)
{
    if (batch_size > review->transaction_capacity)
        kt_review_fault(review, property,
                        "a batch of %" PRId64 " exceeds the channel's transactionCapacity of "
                        "%" PRId64 "; lower the one or raise the other",
                        batch_size, review->transaction_capacity);
}

void kt_review_claim(kt_review *review, const char *property, const char *resource)
{
    const kt_part *part = review->part;
    const kt_parts *rivals =
        part->owner ? &part->owner->interceptors : &review->sketch->parts[part->kind];
    for (const kt_part *rival = rivals->items; rival != part; rival++) {
        if (!rival->dropped && rival->resource && strcmp(rival->resource, resource) == 0) {
            kt_review_fault(review, property, "%s is in use by %s %s; give each its own",
                            KT_SHOW(resource), kt_part_nouns[rival->kind], KT_SHOW(rival->name));
            return;
        }
    }
    review->part->resource = kt_flow_got(review->sketch->flow, strdup(resource));
}

static void take_warning(void *context, kt_log_level level, const char *message)
{
    (void)level;
    kt_review *review = context;
    kt_part_find(review->sketch, review->part, KT_FINDING_WARNING, review->place, "%s", message);
}

static void parse_fallback(kt_review *review, const kt_prop *prop)
{
    kt_config_entry entry = {.name = prop->name, .value = prop->fallback};
    kt_error err;
    if (prop->fallback && kt_prop_parse(prop, &entry, NULL, review->part->conf, &err) != KT_OK)
        kt_review_fault(review, prop->name, "%s", err.message);
}

/* Text is taken whole, as a command or a secret may hold anything. The value is never shown. */
static void warn_of_decoration(kt_review *review, const char *name, const char *value)
{
    if (strcmp(name, "command") == 0)
        return;
    if (strstr(value, " #") || strstr(value, "\t#") || strstr(value, " //"))
        kt_review_warn(review, name,
                       "what looks like a comment is part of the value; put it on its own line");
    else if (value[1] && strchr("\"'", *value) && value[strlen(value) - 1] == *value)
        kt_review_warn(review, name, "the quotes are part of the value; remove them");
    else if (value[1] && kt_ends_with(value, ";"))
        kt_review_warn(review, name, "the final ';' is part of the value; remove it");
}

static void parse_given(kt_review *review, const kt_prop *prop, const kt_setting *setting)
{
    kt_part *part = review->part;
    kt_config_entry entry = {.name = setting->key + strlen(part->prefix), .value = setting->value};
    kt_logger logger = {take_warning, review, KT_LOG_WARNING};
    kt_error err;
    review->place = setting->place;
    if (prop->type == KT_PROP_STRING)
        warn_of_decoration(review, entry.name, entry.value);
    kt_status rc = kt_prop_parse(prop, &entry, &logger, part->conf, &err);
    if (rc == KT_ENOMEM) {
        review->sketch->flow->private_->out_of_memory = review->faulty = true;
    } else if (rc != KT_OK && prop->type == KT_PROP_BOOL) {
        *(bool *)kt_prop_member(prop, part->conf) = false;
        kt_review_warn(review, entry.name, "%s; it counts as false, as in Flume", err.message);
    } else if (rc != KT_OK && prop->type == KT_PROP_INT && part->type->forgives_numbers &&
               !kt_starts_with(prop->name, "kt.")) {
        parse_fallback(review, prop);
        kt_review_warn(review, entry.name, "%s; the default is used, as in Flume", err.message);
    } else if (rc != KT_OK) {
        kt_review_fault(review, entry.name, "%s", err.message);
    }
}

static void parse_row(kt_review *review, const kt_prop *prop)
{
    kt_sketch *sketch = review->sketch;
    kt_part *part = review->part;
    kt_setting *setting = find_given(sketch, part, prop->name);
    kt_setting *old = prop->old_name
                          ? kt_setting_list_find(&sketch->settings, part->prefix, prop->old_name)
                          : NULL;
    if (old && old != setting) {
        old->used = true;
        kt_review_warn(review, prop->old_name, "ignored, as %s is set; remove it", prop->name);
    } else if (old) {
        kt_part_find(sketch, part, KT_FINDING_NOTE, old->place, "%s is an old name for %s",
                     prop->old_name, prop->name);
    }
    if (setting)
        setting->used = true;
    if (setting && prop->type == KT_PROP_UNUSED)
        kt_part_find(sketch, part, KT_FINDING_NOTE, setting->place, "%s has no effect. %s",
                     prop->name, prop->help ? prop->help : "");
    else if (setting)
        parse_given(review, prop, setting);
    else if (prop->required)
        kt_review_fault(review, NULL, "%s%s must be set. %s", part->prefix, prop->name,
                        prop->help ? prop->help : "");
    else
        parse_fallback(review, prop);
}

/* Whether one is the other with words before it: "directory" for "sink.directory". */
static bool lacks_prefix(const char *shorter, const char *longer)
{
    size_t short_len = strlen(shorter), long_len = strlen(longer);
    return long_len > short_len && longer[long_len - short_len - 1] == '.' &&
           kt_ends_with(longer, shorter);
}

/* Whether it is of the family but for the first word: "priority.k1" for "processor.priority.". */
static bool lacks_first_word(const char *typed, const char *family)
{
    const char *dot = strchr(family, '.');
    return kt_ends_with(family, ".") && dot[1] && kt_starts_with(typed, dot + 1);
}

static const char *nearest_property(const kt_part *part, const char *typed)
{
    static const char *const links[KT_PART_KINDS] = {"type", "channels", "channel", "sinks"};
    kt_suggestion nearest = {.typed = typed};
    kt_suggest_offer(&nearest, part->owner ? "type" : links[part->kind]);
    if (part->kind == KT_PART_SOURCE) {
        kt_suggest_offer(&nearest, "interceptors");
        kt_suggest_offer(&nearest, "selector.type");
    }
    for (const kt_prop *prop = part->type->props; prop->name; prop++)
        kt_suggest_offer(&nearest, prop->name);
    for (const kt_prop *prop = part->type->props; prop->name && !nearest.best; prop++) {
        if (prop->old_name && kt_suggest(typed, (const char *[]){prop->old_name, NULL}))
            return prop->name;
        if (lacks_prefix(typed, prop->name) || lacks_prefix(prop->name, typed) ||
            lacks_first_word(typed, prop->name) ||
            (kt_starts_with(prop->name, typed) && strlen(typed) >= 4))
            return prop->name;
    }
    /* Flume spells this one differently from type to type. */
    if (!nearest.best && kt_suggest(typed, (const char *[]){"batchSize", NULL}) &&
        kt_props_find(part->type->props, "batch-size"))
        return "batch-size";
    return nearest.best;
}

/* Flume ignores these on a type that lacks them, and leaves the port open or the traffic plain. */
static bool asks_for_security(const char *name, const char *value)
{
    static const char *const switches[] = {"ssl", "enableSSL", "ipFilter", NULL};
    for (size_t i = 0; switches[i]; i++)
        if (kt_span_is_nocase(kt_span_of(name), switches[i]))
            return kt_span_is_nocase(kt_span_of(value), "true");
    return false;
}

static void parse_rest(kt_review *review, kt_setting *setting, const char *name)
{
    kt_part *part = review->part;
    const kt_prop *family = kt_props_family_of(part->type->props, name);
    const char *nearest = family ? NULL : nearest_property(part, name);
    setting->used = true;
    if (family && family->type == KT_PROP_UNUSED)
        kt_part_find(review->sketch, part, KT_FINDING_NOTE, setting->place, "%s has no effect. %s",
                     KT_SHOW(name), family->help ? family->help : "");
    else if (family)
        parse_given(review, family, setting);
    else if (asks_for_security(name, setting->value))
        kt_review_fault(review, name,
                        "type %s has no such property, and a security setting is never ignored; "
                        "check its spelling, or remove it",
                        part->type->alias ? part->type->alias : part->type->java_class);
    else if (nearest && lacks_first_word(name, nearest))
        kt_review_warn(review, name, "unknown property, ignored; did you mean %.*s.%s?",
                       (int)strcspn(nearest, "."), nearest, KT_SHOW(name));
    else if (nearest)
        kt_review_warn(review, name, "unknown property, ignored; did you mean %s?", nearest);
    else
        kt_review_warn(review, name, "unknown property for type %s, ignored",
                       part->type->alias ? part->type->alias : part->type->java_class);
}

bool kt_part_review(kt_sketch *sketch, kt_part *part, int64_t transaction_capacity)
{
    kt_review review = {sketch, part, transaction_capacity, false, part->place};
    part->conf = kt_flow_got(sketch->flow, calloc(1, part->type->conf_size + 1));
    if (!part->conf) {
        part->dropped = true;
        return false;
    }
    for (const kt_prop *prop = part->type->props; prop->name; prop++)
        if (!kt_ends_with(prop->name, "."))
            parse_row(&review, prop);
    for (size_t i = 0; i < sketch->settings.count; i++) {
        kt_setting *setting = &sketch->settings.items[i];
        const char *name = kt_setting_under(setting, part->prefix);
        if (name && !setting->used)
            parse_rest(&review, setting, name);
    }
    for (const kt_prop *prop = part->type->props; prop->name; prop++)
        if (prop->type == KT_PROP_FAMILY && prop->required &&
            !((kt_prop_family *)kt_prop_member(prop, part->conf))->count)
            kt_review_fault(&review, NULL, "%s%sNAME must be set. %s", part->prefix, prop->name,
                            prop->help ? prop->help : "");
    if (!review.faulty && part->type->check)
        part->type->check(&review, part->conf);
    part->dropped |= review.faulty;
    return !review.faulty;
}
