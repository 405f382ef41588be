#include "regex/java_syntax.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEPTH = 64
}; /* of groups, and of classes */

#define SPACES " \t\n\v\f\r"

typedef struct {
    const char *at;
    const char *fault;
    kt_pcre_pattern *pattern;
    size_t depth;
    bool comments[MOST_DEPTH]; /* (?x), for each open group */
} scanner;

/* Java's properties that PCRE2 lacks, as members of a class. */
static const struct {
    const char *name, *members;
} properties[] = {
    {"Lower", "[:lower:]"},
    {"Upper", "[:upper:]"},
    {"ASCII", "[:ascii:]"},
    {"Alpha", "[:alpha:]"},
    {"Digit", "[:digit:]"},
    {"Alnum", "[:alnum:]"},
    {"Punct", "[:punct:]"},
    {"Graph", "[:graph:]"},
    {"Print", "[:print:]"},
    {"Blank", "[:blank:]"},
    {"Cntrl", "[:cntrl:]"},
    {"XDigit", "[:xdigit:]"},
    {"Space", "[:space:]"},
    {"IsLetter", "\\p{L}"},
    {"IsDigit", "\\p{Nd}"},
    {"IsPunctuation", "\\p{P}"},
    {"IsControl", "\\p{Cc}"},
    {"javaLowerCase", "\\p{Ll}"},
    {"javaUpperCase", "\\p{Lu}"},
    {"javaLetter", "\\p{L}"},
    {"javaDigit", "\\p{Nd}"},
    {"javaLetterOrDigit", "\\p{L}\\p{Nd}"},
    {"javaWhitespace", "\\t-\\r\\x1c-\\x20\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}"
                       "\\x{2028}\\x{2029}\\x{205f}\\x{3000}"},
    {"InBasicLatin", "[:ascii:]"},
    {"InCJKUnifiedIdeographs", "\\x{4e00}-\\x{9fff}"},
};

static bool take(scanner *s, const char *text)
{
    if (!kt_starts_with(s->at, text))
        return false;
    s->at += strlen(text);
    return true;
}

static void copy(scanner *s, size_t most, kt_buffer *out)
{
    size_t len = strnlen(s->at, most);
    kt_buffer_append(out, s->at, len);
    s->at += len;
}

static bool skip_comment(scanner *s)
{
    if (!s->comments[s->depth])
        return false;
    size_t len = *s->at == '#' ? strcspn(s->at, "\r\n") : strspn(s->at, SPACES);
    s->at += len;
    return len > 0;
}

static bool take_code_unit(scanner *s, unsigned long *unit)
{
    char digits[5] = "";
    if (!kt_starts_with(s->at, "\\u") || strspn(s->at + 2, "0123456789abcdefABCDEF") < 4)
        return false;
    memcpy(digits, s->at + 2, 4);
    *unit = strtoul(digits, NULL, 16);
    s->at += 6;
    return true;
}

static unsigned long join_surrogates(scanner *s, unsigned long high)
{
    const char *before = s->at;
    unsigned long low;
    if (high >> 10 == 0xD800 >> 10 && take_code_unit(s, &low) && low >> 10 == 0xDC00 >> 10)
        return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
    s->at = before;
    return high;
}

static unsigned long take_octal(scanner *s)
{
    unsigned long value = 0;
    for (int i = 0; i < 3 && *s->at >= '0' && *s->at <= '7' && value < 040; i++)
        value = value * 8 + (unsigned long)(*s->at++ - '0');
    return value;
}

/* At "\p{" or "\P{". Writes a whole class. */
static void property(scanner *s, kt_buffer *out)
{
    static const char *const prefixes[] = {"Is", "script=", "sc=", "general_category=", "gc="};
    const char *negation = s->at[1] == 'P' ? "^" : "";
    s->at += 3;
    const char *end = s->at + strcspn(s->at, "}");
    if (!*end) {
        s->fault = "missing } after \\p";
        return;
    }
    const char *members = NULL;
    for (size_t i = 0; i < KT_COUNT(properties); i++) {
        if (kt_span_is((kt_span){s->at, (size_t)(end - s->at)}, properties[i].name))
            members = properties[i].members;
    }
    for (size_t i = 0; i < KT_COUNT(prefixes) && !take(s, prefixes[i]);)
        i++;
    if (members)
        kt_buffer_printf(out, "[%s%s]", negation, members);
    else
        kt_buffer_printf(out, "[%s\\p{%.*s}]", negation, (int)(end - s->at), s->at);
    s->at = end + 1;
}

static bool at_property(const scanner *s)
{
    return kt_starts_with(s->at, "\\p{") || kt_starts_with(s->at, "\\P{");
}

static void escape(scanner *s, kt_buffer *out)
{
    unsigned long unit;
    if (take_code_unit(s, &unit)) {
        kt_buffer_printf(out, "\\x{%lx}", join_surrogates(s, unit));
    } else if (take(s, "\\0")) {
        kt_buffer_printf(out, "\\x{%lx}", take_octal(s));
    } else if (kt_starts_with(s->at, "\\Q")) {
        const char *end = strstr(s->at, "\\E");
        copy(s, end ? (size_t)(end + 2 - s->at) : strlen(s->at), out);
    } else {
        copy(s, s->at[1] == 'c' || s->at[1] == 'p' || s->at[1] == 'P' ? 3 : 2, out);
    }
}

/* The length of a "[:alpha:]" at `at`, or 0. Java would read it as a class of six characters. */
static size_t posix_class_length(const char *at)
{
    if (!kt_starts_with(at, "[:"))
        return 0;
    size_t len = strspn(at + 2, "^abcdefghijklmnopqrstuvwxyz");
    return len >= 4 && kt_starts_with(at + 2 + len, ":]") ? len + 4 : 0;
}

static bool is_set_escape(const char *at)
{
    return at[0] == '\\' && at[1] && strchr("dDsSwWhHvVpP", at[1]);
}

/* One member that is not a class. PCRE2 refuses the hyphen of [\w-.], which Java takes as it is. */
static void plain_member(scanner *s, kt_buffer *out)
{
    if (posix_class_length(s->at)) {
        copy(s, posix_class_length(s->at), out);
    } else if (*s->at == '\\') {
        bool is_set = is_set_escape(s->at);
        escape(s, out);
        if (is_set && take(s, "-"))
            kt_buffer_puts(out, "\\-");
    } else {
        if (strchr("^]:.=", *s->at) || (*s->at == '-' && (s->at[1] == '[' || out->len == 0)))
            kt_buffer_putc(out, '\\');
        copy(s, 1, out);
    }
}

static void character_class(scanner *s, size_t depth, kt_buffer *out);

/* Members up to "&&" or "]", as an expression for one character. True if that is a plain class. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH */
static bool class_union(scanner *s, size_t depth, bool is_first, kt_buffer *out)
{
    kt_buffer plain = {0};
    kt_buffer nested = {0};
    if (is_first && *s->at == ']')
        plain_member(s, &plain);
    while (*s->at && *s->at != ']' && !kt_starts_with(s->at, "&&") && !s->fault) {
        if (skip_comment(s))
            continue;
        if (!at_property(s) && (*s->at != '[' || posix_class_length(s->at))) {
            plain_member(s, &plain);
            continue;
        }
        kt_buffer_puts(&nested, nested.len ? "|" : "");
        if (take(s, "["))
            character_class(s, depth + 1, &nested);
        else
            property(s, &nested);
        if (take(s, "-"))
            kt_buffer_puts(&plain, "\\-");
    }
    bool is_plain = plain.len > 0 && nested.len == 0;
    if (is_plain)
        kt_buffer_printf(out, "[%s]", kt_buffer_text(&plain));
    else if (plain.len > 0)
        kt_buffer_printf(out, "(?>[%s]|%s)", kt_buffer_text(&plain), kt_buffer_text(&nested));
    else /* an empty side of an intersection rules nothing out */
        kt_buffer_printf(out, "(?>%s)", nested.len ? kt_buffer_text(&nested) : "(?s:.)");
    out->failed |= plain.failed || nested.failed;
    kt_buffer_free(&plain);
    kt_buffer_free(&nested);
    return is_plain;
}

/* After "[". PCRE2 has no unions or intersections: they become alternatives and lookbehinds. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH */
static void character_class(scanner *s, size_t depth, kt_buffer *out)
{
    if (depth == MOST_DEPTH) {
        s->fault = "classes are too deeply nested";
        return;
    }
    bool negated = take(s, "^");
    kt_buffer body = {0};
    bool is_plain = class_union(s, depth, true, &body);
    while (!s->fault && take(s, "&&")) {
        is_plain = false;
        kt_buffer_puts(&body, "(?<=");
        class_union(s, depth, false, &body);
        kt_buffer_putc(&body, ')');
    }
    if (!s->fault && !take(s, "]"))
        s->fault = "missing terminating ] for character class";
    const char *text = kt_buffer_text(&body);
    if (is_plain && !body.failed)
        kt_buffer_printf(out, "[%s%s", negated ? "^" : "", text + 1);
    else
        kt_buffer_printf(out, negated ? "(?:(?!%s)(?s:.))" : "(?:%s)", text);
    out->failed |= body.failed;
    kt_buffer_free(&body);
}

/* The letters of "(?i-s)" or "(?i-s:". PCRE2 takes two of Java's only for a whole pattern. */
static void flags(scanner *s, bool leads, kt_buffer *out)
{
    for (bool on = true; *s->at != ')' && *s->at != ':'; s->at++) {
        on = on && *s->at != '-';
        if (*s->at == 'x')
            s->comments[s->depth] = on;
        else if ((*s->at == 'd' || *s->at == 'U') && !leads)
            s->fault = "(?d) and (?U) are supported only at the start";
        else if (*s->at == 'd')
            s->pattern->unix_lines = on;
        else if (*s->at == 'U')
            s->pattern->unicode_classes = on;
        else if (*s->at != 'u')
            kt_buffer_putc(out, *s->at);
    }
}

/* Returns whether it only set flags. */
static bool open_group(scanner *s, bool leads, kt_buffer *out)
{
    const char *end = s->at[1] == '?' ? s->at + 2 + strspn(s->at + 2, "idmsuxU-") : "";
    if (*end != ')') {
        if (s->depth + 1 == MOST_DEPTH) {
            s->fault = "parentheses are too deeply nested";
            return false;
        }
        s->depth++;
        s->comments[s->depth] = s->comments[s->depth - 1];
    }
    if (*end == ')' || *end == ':') {
        copy(s, 2, out);
        flags(s, leads && *end == ')', out);
    }
    copy(s, 1, out);
    return *end == ')';
}

const char *kt_java_to_pcre(const char *expression, kt_pcre_pattern *out)
{
    scanner s = {.at = expression, .pattern = out};
    for (bool leads = true; *s.at && !s.fault;) {
        if (skip_comment(&s))
            continue;
        if (*s.at == '(') {
            leads = open_group(&s, leads, &out->text) && leads;
            continue;
        }
        leads = false;
        if (at_property(&s)) {
            property(&s, &out->text);
        } else if (*s.at == '\\') {
            escape(&s, &out->text);
        } else if (take(&s, "[")) {
            character_class(&s, 0, &out->text);
        } else {
            s.depth -= *s.at == ')' && s.depth > 0;
            copy(&s, 1, &out->text);
        }
    }
    return s.fault;
}
