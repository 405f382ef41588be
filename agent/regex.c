#include "agent/regex.h"

#include "base/error.h"
#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

struct kt_regex {
    pcre2_code *text;  /* by characters, as Java matches */
    pcre2_code *bytes; /* for names that are not UTF-8; NULL if the expression needs characters */
    pcre2_match_data *match;
};

static pcre2_code *compile(const char *expression, uint32_t options, int *problem)
{
    PCRE2_SIZE offset;
    return pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED,
                         PCRE2_ANCHORED | PCRE2_ENDANCHORED | options, problem, &offset, NULL);
}

kt_status kt_regex_compile(const char *expression, kt_regex **out, kt_error *err)
{
    *out = NULL;
    kt_regex *regex = calloc(1, sizeof *regex);
    if (!regex)
        return kt_fail_nomem(err);
    int problem;
    regex->text = compile(expression, PCRE2_UTF, &problem);
    if (!regex->text) {
        PCRE2_UCHAR reason[128];
        pcre2_get_error_message(problem, reason, sizeof reason);
        free(regex);
        return kt_fail(err, KT_ECONFIG, "'%s' is not a regular expression: %s%s",
                       KT_SHOW(expression), (const char *)reason,
                       *expression == '*' ? "; write .* for any text" : "");
    }
    regex->bytes = compile(expression, 0, &problem);
    regex->match = pcre2_match_data_create(1, NULL);
    if (!regex->match) {
        kt_regex_free(regex);
        return kt_fail_nomem(err);
    }
    *out = regex;
    return KT_OK;
}

bool kt_regex_matches(kt_regex *regex, const char *name)
{
    size_t len = strlen(name);
    const pcre2_code *code = kt_utf8_valid(name, len) ? regex->text : regex->bytes;
    return code && pcre2_match(code, (PCRE2_SPTR)name, len, 0, 0, regex->match, NULL) >= 0;
}

void kt_regex_free(kt_regex *regex)
{
    if (!regex)
        return;
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->bytes);
    pcre2_code_free(regex->text);
    free(regex);
}
