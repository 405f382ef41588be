/* Tokens are those of java.io.StreamTokenizer, which Kafka parses with, but words may hold more. */
#include "cluster/settings/jaas.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n\f"

typedef struct {
    const char *start;
    const char *at;
    kt_buffer name, value;
} scanner;

static void skip_blanks_and_comments(scanner *s)
{
    for (;;) {
        s->at += strspn(s->at, BLANKS);
        if (kt_starts_with(s->at, "\xc2\xa0")) { /* a no-break space, pasted from a web page */
            s->at += 2;
        } else if (kt_starts_with(s->at, "//")) {
            s->at += strcspn(s->at, "\r\n");
        } else if (kt_starts_with(s->at, "/*")) {
            const char *end = strstr(s->at + 2, "*/");
            s->at = end ? end + 2 : s->at + strlen(s->at);
        } else {
            return;
        }
    }
}

static bool take_symbol(scanner *s, char symbol)
{
    skip_blanks_and_comments(s);
    if (*s->at != symbol)
        return false;
    s->at++;
    return true;
}

/* ASCII only, so that typographic quotes are an error and not part of a password. */
static bool take_word(scanner *s, kt_buffer *out)
{
    skip_blanks_and_comments(s);
    kt_buffer_clear(out);
    const char *start = s->at;
    while (*s->at > ' ' && *s->at < 0x7f && !strchr("=;\"'{}", *s->at))
        s->at++;
    kt_buffer_append(out, start, (size_t)(s->at - start));
    return s->at > start;
}

static bool is_octal(char c)
{
    return c >= '0' && c <= '7';
}

/* After a backslash that is not the last byte. */
static void take_escape(scanner *s, kt_buffer *out)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    if (!is_octal(*s->at)) {
        const char *letter = strchr(letters, *s->at);
        kt_buffer_append(out, letter ? &meanings[letter - letters] : s->at, 1);
        s->at++;
        return;
    }
    uint32_t code = 0;
    for (int digits = *s->at <= '3' ? 3 : 2; digits > 0 && is_octal(*s->at); digits--)
        code = code * 8 + (uint32_t)(*s->at++ - '0');
    kt_utf8_append(out, code);
}

static bool take_value(scanner *s, kt_buffer *out)
{
    skip_blanks_and_comments(s);
    if (*s->at != '"' && *s->at != '\'')
        return take_word(s, out);
    kt_buffer_clear(out);
    char quote = *s->at++;
    while (*s->at && *s->at != quote) {
        char c = *s->at++;
        if (c == '\\' && *s->at)
            take_escape(s, out);
        else
            kt_buffer_putc(out, c);
    }
    bool has_nul = out->len && memchr(out->data, '\0', out->len);
    return !has_nul && take_symbol(s, quote);
}

static kt_status expected(const scanner *s, const char *what, kt_error *err)
{
    if (!*s->at)
        return kt_fail(err, KT_ECONFIG,
                       "it ends where %s was expected; to continue a line, end it with a backslash",
                       what);
    return kt_fail(err, KT_ECONFIG, "expected %s at character %zu", what,
                   (size_t)(s->at - s->start) + 1);
}

static bool is_control_flag(const char *word)
{
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional"};
    for (size_t i = 0; i < KT_COUNT(flags); i++)
        if (kt_span_is_nocase(kt_span_of(word), flags[i]))
            return true;
    return false;
}

static kt_status parse_option(scanner *s, kt_config *options, kt_error *err)
{
    if (!take_word(s, &s->name))
        return expected(s, "an option or the closing ';'", err);
    if (!take_symbol(s, '='))
        return expected(s, "'='", err);
    if (!take_value(s, &s->value))
        return expected(s, "a value between straight quotes", err);
    const char *name = kt_buffer_text(&s->name), *value = kt_buffer_text(&s->value);
    if (s->name.failed || s->value.failed)
        return kt_fail_nomem(err);
    return kt_config_set(options, name, value, err);
}

static kt_status parse_entry(scanner *s, kt_jaas *out, kt_error *err)
{
    if (!take_word(s, &s->name))
        return expected(s, "a login module's class name, without quotes,", err);
    out->module = strdup(kt_buffer_text(&s->name));
    out->options = kt_config_new();
    if (!out->module || !out->options || s->name.failed)
        return kt_fail_nomem(err);
    if (!take_word(s, &s->name) || !is_control_flag(kt_buffer_text(&s->name)))
        return expected(s, "'required' after the login module", err);
    while (!take_symbol(s, ';')) {
        kt_status rc = parse_option(s, out->options, err);
        if (rc != KT_OK)
            return rc;
    }
    skip_blanks_and_comments(s);
    return *s->at && *s->at != '#' ? expected(s, "nothing after the ';'", err) : KT_OK;
}

kt_status kt_jaas_parse(const char *text, kt_jaas *out, kt_error *err)
{
    *out = (kt_jaas){0};
    scanner s = {.start = text, .at = text, .value.secret = true};
    kt_status rc = parse_entry(&s, out, err);
    kt_buffer_free(&s.name);
    kt_buffer_free(&s.value);
    return rc;
}

void kt_jaas_clear(kt_jaas *jaas)
{
    free(jaas->module);
    kt_config_free(jaas->options);
    *jaas = (kt_jaas){0};
}
