/* A pattern, a replacement and a text, a line each. Replacing matches by $0 changes no byte. */
#include "regex/replacement.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PATTERN = 96,
    LONGEST_TEXT = 12
}; /* so that a match ends well within the limit */

static char *take_line(kt_span *rest)
{
    const char *end = memchr(rest->at, '\n', rest->len);
    size_t len = end ? (size_t)(end - rest->at) : rest->len;
    char *line = strndup(rest->at, len < LONGEST_PATTERN ? len : LONGEST_PATTERN);
    len += end != NULL;
    *rest = (kt_span){rest->at + len, rest->len - len};
    return line;
}

static void replace(kt_regex *regex, const char *with, kt_span text)
{
    kt_replacement *replacement;
    kt_buffer out = {0};
    bool found;
    if (kt_replacement_compile(regex, with, &replacement, NULL) == KT_OK &&
        kt_replace_all(replacement, text, 4096, &out, &found, NULL) == KT_OK && found &&
        strcmp(with, "$0") == 0 &&
        (out.len != text.len || memcmp(kt_buffer_text(&out), text.at, text.len) != 0))
        abort();
    kt_buffer_free(&out);
    kt_replacement_free(replacement);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_span text = {(const char *)data, size};
    char *pattern = take_line(&text);
    char *with = take_line(&text);
    if (text.len > LONGEST_TEXT)
        text.len = LONGEST_TEXT;
    kt_regex *regex;
    if (kt_regex_compile_search(pattern, &regex, NULL) == KT_OK) {
        replace(regex, with, text);
        replace(regex, "$0", text);
    }
    kt_regex_free(regex);
    free(with);
    free(pattern);
    return 0;
}
