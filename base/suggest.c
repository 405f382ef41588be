#include "base/suggest.h"

#include <string.h>

enum {
    LONGEST_NAME = 255
};

static int fold(char c)
{
    if (c == '-' || c == '_')
        return '.';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Optimal string alignment distance, keeping the last three rows of the matrix. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
    size_t rows[3][LONGEST_NAME + 1];
    for (size_t j = 0; j <= b_len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_len; j++) {
            size_t replaced = above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
            row[j] = smaller(replaced, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
                fold(a[i - 2]) == fold(b[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_len % 3][b_len];
}

static size_t edits_allowed(size_t len)
{
    return len < 3 ? 0 : len < 8 ? 1 : len < 16 ? 2 : 3;
}

void kt_suggest_offer(kt_suggestion *suggestion, const char *name)
{
    size_t typed_len = strlen(suggestion->typed), name_len = strlen(name);
    if (typed_len > LONGEST_NAME || name_len > LONGEST_NAME)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_len, name, name_len);
    if (distance > edits_allowed(typed_len > name_len ? typed_len : name_len))
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *kt_suggest(const char *typed, const char *const *names)
{
    kt_suggestion suggestion = {.typed = typed};
    for (; *names; names++)
        kt_suggest_offer(&suggestion, *names);
    return suggestion.best;
}
