#include "tools/common/topic_pattern.h"

#include "base/error.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

struct kt_topic_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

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

static kt_status fail_malformed(const char *text, int code, kt_error *err)
{
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(code, reason, sizeof reason);
    return kt_fail(err, KT_EINVAL, "'%s' is an invalid regular expression: %s%s", text,
                   (const char *)reason, *text == '*' ? "; write .* for any text" : "");
}

kt_status kt_topic_pattern_compile(const char *text, kt_topic_pattern **out, kt_error *err)
{
    *out = NULL;
    char *expression = to_expression(text);
    if (!expression)
        return kt_fail_nomem(err);
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED,
                                     PCRE2_ANCHORED | PCRE2_ENDANCHORED, &problem, &offset, NULL);
    free(expression);
    if (!code)
        return fail_malformed(text, problem, err);

    kt_topic_pattern *pattern = malloc(sizeof *pattern);
    if (!pattern) {
        pcre2_code_free(code);
        return kt_fail_nomem(err);
    }
    *pattern = (kt_topic_pattern){code, pcre2_match_data_create(1, NULL)};
    if (!pattern->match) {
        kt_topic_pattern_free(pattern);
        return kt_fail_nomem(err);
    }
    *out = pattern;
    return KT_OK;
}

kt_status kt_topic_pattern_match(kt_topic_pattern *pattern, const char *topic, bool *matches,
                                 kt_error *err)
{
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)topic, PCRE2_ZERO_TERMINATED, 0, 0,
                             pattern->match, NULL);
    *matches = result >= 0;
    if (*matches || result == PCRE2_ERROR_NOMATCH)
        return KT_OK;
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(result, reason, sizeof reason);
    return kt_fail(err, KT_EINVAL, "cannot try the pattern on topic '%s': %s; simplify it", topic,
                   (const char *)reason);
}

void kt_topic_pattern_free(kt_topic_pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

bool kt_topic_is_internal(const char *topic)
{
    return strcmp(topic, "__consumer_offsets") == 0 || strcmp(topic, "__transaction_state") == 0 ||
           strcmp(topic, "__share_group_state") == 0;
}
