#include "tools/common/topic_pattern.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* From malloc. A comma inside {m,n} is kept, although Kafka's tools break on it. */
static char *to_expression(const char *text)
{
    char *expression = malloc(strlen(text) + 1);
    if (!expression)
        return NULL;
    size_t len = 0;
    bool in_braces = false;
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            in_braces = *text == '{';
        if (*text == ',' && !in_braces)
            expression[len++] = '|';
        else if (*text != ' ' && !(len == 0 && is_quote(*text)))
            expression[len++] = *text;
    }
    while (len > 0 && is_quote(expression[len - 1]))
        len--;
    expression[len] = '\0';
    return expression;
}

kt_status kt_topic_pattern_compile(const char *text, kt_topic_pattern **out, kt_error *err)
{
    *out = NULL;
    char *expression = to_expression(text);
    if (!expression)
        return kt_fail_nomem(err);
    kt_error why;
    kt_status rc = kt_regex_compile_unnamed(expression, out, &why);
    free(expression);
    if (rc == KT_ECONFIG)
        return kt_fail(err, KT_EINVAL, "'%s' is an invalid regular expression: %s", text,
                       why.message);
    return rc == KT_OK ? rc : kt_fail_nomem(err);
}

kt_status kt_topic_pattern_match(kt_topic_pattern *pattern, const char *topic, bool *matches,
                                 kt_error *err)
{
    kt_status rc = kt_regex_find(pattern, kt_span_of(topic), matches, err);
    return rc == KT_OK ? rc : kt_wrap(err, rc, "cannot try the pattern on topic '%s'", topic);
}

void kt_topic_pattern_free(kt_topic_pattern *pattern)
{
    kt_regex_free(pattern);
}

bool kt_topic_is_internal(const char *topic)
{
    return strcmp(topic, "__consumer_offsets") == 0 || strcmp(topic, "__transaction_state") == 0 ||
           strcmp(topic, "__share_group_state") == 0;
}
