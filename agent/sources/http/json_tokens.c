#include "agent/sources/http/json_tokens.h"

#include <string.h>

#define SPACES " \t\r\n"
#define WORD_ENDS SPACES "\f/\\;#={}[]:,"

enum {
    HIGH_SURROGATES = 0xD800,
    LOW_SURROGATES = 0xDC00,
    SURROGATES_END = 0xE000,
};

bool kt_json_refuse(kt_json_text *in, const char *problem)
{
    if (!in->problem)
        in->problem = problem;
    return false;
}

static bool is_one_of(int byte, const char *bytes)
{
    return byte > 0 && strchr(bytes, byte);
}

static bool comes(const kt_json_text *in, const char *text)
{
    size_t len = strlen(text);
    return (size_t)(in->end - in->at) >= len && memcmp(in->at, text, len) == 0;
}

static bool skip_comment(kt_json_text *in)
{
    bool block = comes(in, "/*");
    if (!block && !comes(in, "//") && !comes(in, "#"))
        return false;
    const char *from = in->at + (block ? 2 : 1);
    const char *close = block ? "*/" : "\n";
    const char *found = memmem(from, (size_t)(in->end - from), close, strlen(close));
    if (!found && block)
        return kt_json_refuse(in, "a comment does not end");
    in->at = found ? found + strlen(close) : in->end;
    return true;
}

int kt_json_peek(kt_json_text *in)
{
    while (!in->problem && in->at < in->end) {
        if (is_one_of(*in->at, SPACES))
            in->at++;
        else if (!skip_comment(in))
            return in->problem ? -1 : (unsigned char)*in->at;
    }
    return -1;
}

bool kt_json_take(kt_json_text *in, const char *bytes)
{
    if (!is_one_of(kt_json_peek(in), bytes))
        return false;
    in->at++;
    return true;
}

static kt_span next_word(kt_json_text *in)
{
    if (kt_json_peek(in) < 0)
        return (kt_span){in->at, 0};
    const char *end = in->at;
    while (end < in->end && !is_one_of(*end, WORD_ENDS))
        end++;
    return (kt_span){in->at, (size_t)(end - in->at)};
}

bool kt_json_take_null(kt_json_text *in)
{
    if (!is_one_of(kt_json_peek(in), "nN"))
        return false;
    kt_span word = next_word(in);
    if (!kt_span_is_nocase(word, "null"))
        return false;
    in->at += word.len;
    return true;
}

/* The unit of a \uXXXX at `at`, or -1. */
static int32_t unit_at(const char *at, const char *end)
{
    static const char digits[] = "0123456789abcdef";
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int lower = at[i] >= 'A' && at[i] <= 'F' ? at[i] - 'A' + 'a' : at[i];
        if (!is_one_of(lower, digits))
            return -1;
        unit = unit * 16 + (int32_t)(strchr(digits, lower) - digits);
    }
    return unit;
}

static bool take_code_point(kt_json_text *in, kt_buffer *out)
{
    int32_t point = unit_at(in->at, in->end);
    if (point < 0)
        return kt_json_refuse(in, "\\u needs four hexadecimal digits");
    in->at += 6;
    int32_t low = unit_at(in->at, in->end);
    if (point >= HIGH_SURROGATES && point < LOW_SURROGATES && low >= LOW_SURROGATES &&
        low < SURROGATES_END) {
        point = 0x10000 + ((point - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
        in->at += 6;
    } else if (point >= HIGH_SURROGATES && point < SURROGATES_END) {
        point = '?'; /* what Java writes for half a pair */
    }
    kt_utf8_append(out, (uint32_t)point);
    return true;
}

/* Any other character after a backslash stands for itself. */
static bool take_escape(kt_json_text *in, kt_buffer *out)
{
    static const char letters[] = "bfnrt";
    static const char meanings[] = "\b\f\n\r\t";
    char letter = in->at[1];
    if (letter == 'u')
        return take_code_point(in, out);
    if (is_one_of(letter, letters))
        letter = meanings[strchr(letters, letter) - letters];
    kt_buffer_putc(out, letter);
    in->at += 2;
    return true;
}

static bool take_quoted(kt_json_text *in, kt_buffer *out)
{
    char quote = *in->at++;
    do {
        const char *start = in->at;
        while (in->at < in->end && *in->at != quote && *in->at != '\\')
            in->at++;
        kt_buffer_append(out, start, (size_t)(in->at - start));
        if (in->at < in->end && *in->at == quote) {
            in->at++;
            return true;
        }
    } while (in->end - in->at >= 2 && take_escape(in, out));
    return kt_json_refuse(in, "a string does not end");
}

bool kt_json_take_scalar(kt_json_text *in, kt_buffer *out)
{
    out->len = 0;
    if (is_one_of(kt_json_peek(in), "\"'"))
        return take_quoted(in, out);
    kt_span word = next_word(in);
    if (word.len == 0)
        return kt_json_refuse(in, "expected a string");
    kt_buffer_append(out, word.at, word.len);
    in->at += word.len;
    return true;
}
