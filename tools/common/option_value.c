#include "tools/common/option_value.h"

#include "base/buffer.h"
#include "base/error.h"
#include "tools/common/option_facts.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

kt_status kt_strings_add(kt_strings *strings, const char *text, kt_error *err)
{
    if (!kt_array_reserve((void *)&strings->items, &strings->capacity, strings->count + 1,
                          sizeof *strings->items))
        return kt_fail_nomem(err);
    strings->items[strings->count++] = text;
    return KT_OK;
}

void kt_strings_clear(kt_strings *strings)
{
    free((void *)strings->items);
    *strings = (kt_strings){0};
}

static kt_status add_pair(kt_pairs *pairs, const char *name, size_t name_len, const char *value,
                          const char *flag, kt_error *err)
{
    if (!kt_array_reserve((void *)&pairs->items, &pairs->capacity, pairs->count + 1,
                          sizeof *pairs->items))
        return kt_fail_nomem(err);
    char *copy = strndup(name, name_len);
    if (!copy)
        return kt_fail_nomem(err);
    pairs->items[pairs->count++] = (kt_pair){copy, value, flag};
    return KT_OK;
}

static void clear_pairs(kt_pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++)
        free(pairs->items[i].name);
    free(pairs->items);
    *pairs = (kt_pairs){0};
}

static kt_status parse_pair(const char *spelling, const char *text, kt_pairs *pairs, kt_error *err)
{
    text += strspn(text, " \t");
    size_t len = strcspn(text, "=");
    if (!text[len]) {
        /* What follows a mistaken separator may be a password. */
        int shown = (int)strcspn(text, ": \t");
        return kt_fail(err, KT_EINVAL, "%s%s takes NAME=VALUE, but '%.*s%s' has no '='",
                       KT_FLAG_ARGS(spelling), shown, text, text[shown] ? "..." : "");
    }
    const char *value = text + len + 1;
    while (len > 0 && isblank((unsigned char)text[len - 1]))
        len--;
    if (len == 0)
        return kt_fail(err, KT_EINVAL, "%s%s takes NAME=VALUE, but the name is empty",
                       KT_FLAG_ARGS(spelling));
    return add_pair(pairs, text, len, value, spelling, err);
}

static kt_status parse_int(const kt_option *option, const char *spelling, const char *text,
                           int64_t *out, kt_error *err)
{
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || isspace((unsigned char)*text))
        return kt_fail(err, KT_EINVAL, "%s%s takes a whole number, not '%s'",
                       KT_FLAG_ARGS(spelling), text);
    if (errno == 0 && number >= option->min && number <= option->max) {
        *out = number;
        return KT_OK;
    }
    bool too_low = errno ? number < 0 : number < option->min;
    return kt_fail(err, KT_EINVAL, "%s%s must be at %s %" PRId64 ", not %s", KT_FLAG_ARGS(spelling),
                   too_low ? "least" : "most", too_low ? option->min : option->max, text);
}

static kt_status parse_choice(const kt_option *option, const char *spelling, const char *text,
                              int *out, kt_error *err)
{
    const char *const *choices = option->choices;
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *out = i;
            return KT_OK;
        }
    }
    kt_buffer list = {0};
    for (int i = 0; choices[i]; i++)
        kt_buffer_printf(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    kt_fail(err, KT_EINVAL, "%s%s takes %s, not '%s'", KT_FLAG_ARGS(spelling),
            kt_buffer_text(&list), text);
    kt_buffer_free(&list);
    return KT_EINVAL;
}

static kt_status store_property(const kt_option *option, const char *spelling, const char *text,
                                kt_pairs *pairs, kt_error *err)
{
    kt_status rc = KT_OK;
    if (option->type == KT_OPTION_INT) {
        int64_t number;
        rc = parse_int(option, spelling, text, &number, err);
    } else if (option->type == KT_OPTION_CHOICE) {
        int index = 0;
        rc = parse_choice(option, spelling, text, &index, err);
        text = option->choices[index];
    }
    if (rc != KT_OK)
        return rc;
    return add_pair(pairs, option->property, strlen(option->property), text, spelling, err);
}

kt_status kt_option_store(const kt_option *option, const char *spelling, const char *text,
                          void *member, kt_error *err)
{
    if (option->property)
        return store_property(option, spelling, text, member, err);
    switch (option->type) {
    case KT_OPTION_FLAG:
        *(bool *)member = true;
        break;
    case KT_OPTION_TEXT:
        *(const char **)member = text;
        break;
    case KT_OPTION_INT:
        return parse_int(option, spelling, text, member, err);
    case KT_OPTION_CHOICE:
        return parse_choice(option, spelling, text, member, err);
    case KT_OPTION_LIST:
        return kt_strings_add(member, text, err);
    case KT_OPTION_PAIRS:
        return parse_pair(spelling, text, member, err);
    }
    return KT_OK;
}

kt_status kt_option_reset(const kt_option *option, void *member, kt_error *err)
{
    if (option->property || option->refusal)
        return KT_OK;
    if (option->fallback)
        return kt_option_store(option, option->name, option->fallback, member, err);
    if (option->type == KT_OPTION_INT)
        *(int64_t *)member = KT_UNSET;
    else if (option->type == KT_OPTION_CHOICE)
        *(int *)member = -1;
    return KT_OK;
}

void kt_option_release(const kt_option *option, void *member)
{
    if (option->refusal)
        return;
    if (option->property || option->type == KT_OPTION_PAIRS)
        clear_pairs(member);
    else if (option->type == KT_OPTION_LIST)
        kt_strings_clear(member);
}
