#include "regex/replacement.h"

#include "base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    kt_span literal; /* `at` is NULL for a group */
    size_t group;
} piece;

struct kt_replacement {
    kt_regex *regex;
    size_t count;
    piece pieces[];
};

static kt_status take_name(const kt_regex *regex, const char **at, size_t *group, kt_error *err)
{
    char name[256];
    size_t len = strcspn(*at, "}");
    if (!(*at)[len])
        return kt_fail(err, KT_ECONFIG, "a ${ has no }");
    (void)snprintf(name, sizeof name, "%.*s", (int)len - 1, *at + 1);
    *at += len + 1;
    *group = kt_regex_group_named(regex, name);
    return *group ? KT_OK
                  : kt_fail(err, KT_ECONFIG, "the pattern has no group named '%s'", KT_SHOW(name));
}

/* After "$". A number takes as many digits as still name a group. */
static kt_status take_group(const kt_regex *regex, const char **at, size_t *group, kt_error *err)
{
    if (**at == '{')
        return take_name(regex, at, group, err);
    if (!isdigit((unsigned char)**at))
        return kt_fail(err, KT_ECONFIG,
                       "a $ must start $1 or ${name}; for the sign itself, the file needs \\\\$");
    size_t count = kt_regex_group_count(regex);
    *group = (size_t)(*(*at)++ - '0');
    if (*group > count)
        return kt_fail(err, KT_ECONFIG, "the pattern has no group %zu", *group);
    while (isdigit((unsigned char)**at) && *group * 10 + (size_t)(**at - '0') <= count)
        *group = *group * 10 + (size_t)(*(*at)++ - '0');
    return KT_OK;
}

static kt_status take_piece(const kt_regex *regex, const char **at, piece *next, kt_error *err)
{
    if (**at == '$') {
        ++*at;
        return take_group(regex, at, &next->group, err);
    }
    if (**at == '\\' && !*++*at)
        return kt_fail(err, KT_ECONFIG, "it ends in a backslash, which quotes nothing");
    next->literal = (kt_span){*at, 1 + strcspn(*at + 1, "$\\")};
    *at += next->literal.len;
    return KT_OK;
}

kt_status kt_replacement_compile(kt_regex *regex, const char *text, kt_replacement **out,
                                 kt_error *err)
{
    *out = NULL;
    kt_replacement *made = calloc(1, sizeof *made + strlen(text) * sizeof(piece));
    if (!made)
        return kt_fail_nomem(err);
    made->regex = regex;
    while (*text) {
        kt_status rc = take_piece(regex, &text, &made->pieces[made->count++], err);
        if (rc != KT_OK) {
            free(made);
            return rc;
        }
    }
    *out = made;
    return KT_OK;
}

static bool append(kt_buffer *out, kt_span text, size_t most)
{
    if (out->len + text.len > most)
        return false;
    if (text.len > 0)
        kt_buffer_append(out, text.at, text.len);
    return true;
}

static bool expand(const kt_replacement *replacement, size_t most, kt_buffer *out)
{
    for (size_t i = 0; i < replacement->count; i++) {
        const piece *next = &replacement->pieces[i];
        if (!append(out,
                    next->literal.at ? next->literal
                                     : kt_regex_group(replacement->regex, next->group),
                    most))
            return false;
    }
    return true;
}

kt_status kt_replace_all(const kt_replacement *replacement, kt_span text, size_t most,
                         kt_buffer *out, bool *found, kt_error *err)
{
    if (!text.at)
        text = kt_span_of("");
    kt_status rc = kt_regex_find(replacement->regex, text, found, err);
    if (rc != KT_OK || !*found)
        return rc;
    const char *done = text.at;
    bool fits = true;
    for (bool more = true; more && fits;) {
        kt_span match = kt_regex_group(replacement->regex, 0);
        fits = append(out, (kt_span){done, (size_t)(match.at - done)}, most) &&
               expand(replacement, most, out);
        done = match.at + match.len;
        if ((rc = kt_regex_find_next(replacement->regex, &more, err)) != KT_OK)
            return rc;
    }
    if (!fits || !append(out, (kt_span){done, (size_t)(text.at + text.len - done)}, most))
        return kt_fail(err, KT_EINVAL, "the result would be longer than %zu bytes", most);
    return out->failed ? kt_fail_nomem(err) : KT_OK;
}

void kt_replacement_free(kt_replacement *replacement)
{
    free(replacement);
}
