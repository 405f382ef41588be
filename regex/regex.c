#include "regex/regex.h"

#include "base/error.h"
#include "base/search.h"
#include "base/throttle.h"
#include "regex/java_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_STEPS = 10 * 1000 * 1000,
    WARNING_INTERVAL_MS = 60 * 1000,
    FIRST_STACK = 32 << 10,
    MOST_MEMORY = 8 << 20,
    REPLACEMENT_CHARACTER = 0xFFFD,
    REPLACEMENT_GROWTH = 2, /* its three bytes stand for one */
};

struct kt_regex {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack; /* NULL where the system forbids JIT */
    pcre2_match_data *match;

    kt_span text;    /* the caller's */
    kt_span subject; /* what PCRE2 sees: that, or `mended` */
    kt_buffer mended;
    size_t *mends; /* where each stand-in starts in `mended`, ascending */
    size_t mend_count, mend_capacity;

    int64_t quiet_until;
};

static kt_status compile_code(kt_regex *regex, const char *expression, uint32_t options,
                              kt_error *err)
{
    kt_pcre_pattern pattern = {0};
    PCRE2_UCHAR reason[128];
    const char *fault = kt_java_to_pcre(expression, &pattern);
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    bool has_memory = context && !pattern.text.failed;
    if (has_memory && !fault) {
        int problem;
        PCRE2_SIZE offset;
        pcre2_set_newline(context, pattern.unix_lines ? PCRE2_NEWLINE_LF : PCRE2_NEWLINE_ANYCRLF);
        options |= PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | (pattern.unicode_classes ? PCRE2_UCP : 0);
        regex->code = pcre2_compile((PCRE2_SPTR)kt_buffer_text(&pattern.text),
                                    PCRE2_ZERO_TERMINATED, options, &problem, &offset, context);
        pcre2_get_error_message(problem, reason, sizeof reason);
        fault = (const char *)reason;
    }
    pcre2_compile_context_free(context);
    kt_buffer_free(&pattern.text);
    if (regex->code)
        return KT_OK;
    if (!has_memory)
        return kt_fail_nomem(err);
    return kt_fail(err, KT_ECONFIG, "%s%s", fault,
                   *expression == '*' ? "; write .* for any text" : "");
}

static kt_status prepare_matching(kt_regex *regex, kt_error *err)
{
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits)
        return kt_fail_nomem(err);
    pcre2_set_match_limit(regex->limits, MOST_STEPS);
    pcre2_set_heap_limit(regex->limits, MOST_MEMORY >> 10);
    if (pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0) {
        regex->stack = pcre2_jit_stack_create(FIRST_STACK, MOST_MEMORY, NULL);
        pcre2_jit_stack_assign(regex->limits, NULL, regex->stack);
    }
    return KT_OK;
}

static kt_status compile(const char *expression, uint32_t options, kt_regex **out, kt_error *err)
{
    *out = NULL;
    kt_regex *regex = calloc(1, sizeof *regex);
    if (!regex)
        return kt_fail_nomem(err);
    kt_status rc = compile_code(regex, expression, options, err);
    if (rc == KT_OK)
        rc = prepare_matching(regex, err);
    if (rc == KT_OK)
        *out = regex;
    else
        kt_regex_free(regex);
    return rc;
}

static kt_status name_fault(kt_status rc, const char *expression, kt_error *err)
{
    if (rc != KT_ECONFIG)
        return rc;
    return kt_wrap(err, rc, "'%s' is not a regular expression", KT_SHOW(expression));
}

kt_status kt_regex_compile_unnamed(const char *expression, kt_regex **out, kt_error *err)
{
    return compile(expression, PCRE2_ANCHORED | PCRE2_ENDANCHORED, out, err);
}

kt_status kt_regex_compile(const char *expression, kt_regex **out, kt_error *err)
{
    return name_fault(kt_regex_compile_unnamed(expression, out, err), expression, err);
}

kt_status kt_regex_compile_search(const char *expression, kt_regex **out, kt_error *err)
{
    return name_fault(compile(expression, 0, out, err), expression, err);
}

/* PCRE2's own mode for malformed text lets nothing match such a byte, not even a dot. */
static bool mend(kt_regex *regex)
{
    kt_buffer *mended = &regex->mended;
    kt_buffer_clear(mended);
    for (size_t at = 0, len; at < regex->text.len; at += len ? len : 1) {
        uint32_t code_point;
        len = kt_utf8_decode(regex->text.at + at, regex->text.len - at, &code_point);
        if (len == 0) {
            if (!kt_array_reserve(&regex->mends, &regex->mend_capacity, regex->mend_count + 1,
                                  sizeof *regex->mends))
                return false;
            regex->mends[regex->mend_count++] = mended->len;
        }
        kt_utf8_append(mended, len ? code_point : REPLACEMENT_CHARACTER);
    }
    regex->subject = (kt_span){mended->data, mended->len};
    return !mended->failed;
}

static bool is_lower(const void *item, const void *key)
{
    return *(const size_t *)item < *(const size_t *)key;
}

static size_t offset_in_text(const kt_regex *regex, size_t offset)
{
    size_t mends_before =
        kt_lower_bound(&offset, regex->mends, regex->mend_count, sizeof *regex->mends, is_lower);
    return offset - mends_before * REPLACEMENT_GROWTH;
}

static kt_status find_from(kt_regex *regex, size_t start, bool *found, kt_error *err)
{
    int result = pcre2_match(regex->code, (PCRE2_SPTR)regex->subject.at, regex->subject.len, start,
                             PCRE2_NO_UTF_CHECK, regex->match, regex->limits);
    *found = result >= 0;
    if (*found || result == PCRE2_ERROR_NOMATCH)
        return KT_OK;
    if (result == PCRE2_ERROR_NOMEMORY)
        return kt_fail_nomem(err);
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(result, reason, sizeof reason);
    return kt_fail(err, KT_EINVAL, "the regular expression is too costly (%s); simplify it",
                   (const char *)reason);
}

kt_status kt_regex_find(kt_regex *regex, kt_span text, bool *found, kt_error *err)
{
    *found = false;
    regex->text = regex->subject = text.at ? text : kt_span_of("");
    regex->mend_count = 0;
    if (!kt_utf8_valid(regex->text.at, regex->text.len) && !mend(regex))
        return kt_fail_nomem(err);
    return find_from(regex, 0, found, err);
}

kt_status kt_regex_find_next(kt_regex *regex, bool *found, kt_error *err)
{
    const size_t *bounds = pcre2_get_ovector_pointer(regex->match);
    size_t start = bounds[1];
    *found = false;
    if (start == pcre2_get_startchar(regex->match)) {
        /* Java steps over a character after an empty match, where Perl tries for a longer one. */
        if (start == regex->subject.len)
            return KT_OK;
        uint32_t code_point;
        start += kt_utf8_decode(regex->subject.at + start, regex->subject.len - start, &code_point);
    }
    return find_from(regex, start, found, err);
}

kt_span kt_regex_group(const kt_regex *regex, size_t group)
{
    const size_t *bounds = pcre2_get_ovector_pointer(regex->match) + 2 * group;
    if (bounds[0] == PCRE2_UNSET)
        return (kt_span){0};
    size_t start = offset_in_text(regex, bounds[0]);
    return (kt_span){regex->text.at + start, offset_in_text(regex, bounds[1]) - start};
}

size_t kt_regex_group_count(const kt_regex *regex)
{
    return pcre2_get_ovector_count(regex->match) - 1;
}

size_t kt_regex_group_named(const kt_regex *regex, const char *name)
{
    int group = pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name);
    return group > 0 ? (size_t)group : 0;
}

bool kt_regex_matches(kt_regex *regex, const char *name, bool to_skip, const kt_logger *logger)
{
    bool found;
    kt_error err;
    if (kt_regex_find(regex, kt_span_of(name), &found, &err) == KT_OK)
        return found;
    if (kt_throttle_allows(&regex->quiet_until, WARNING_INTERVAL_MS))
        kt_log(logger, KT_LOG_WARNING, "%s is not read, as its name cannot be matched: %s",
               KT_SHOW(name), err.message);
    return to_skip;
}

void kt_regex_free(kt_regex *regex)
{
    if (!regex)
        return;
    pcre2_match_data_free(regex->match);
    pcre2_match_context_free(regex->limits);
    pcre2_jit_stack_free(regex->stack);
    pcre2_code_free(regex->code);
    kt_buffer_free(&regex->mended);
    free(regex->mends);
    free(regex);
}
