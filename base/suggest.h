/* The nearest right name for a mistyped one. */
#pragma once

#include <stddef.h>

/*
 * Start with {.typed = name}, offer every right name, then read `best`: NULL when none is near
 * enough to be what was meant. Case, and '-' or '_' for '.', do not count as differences.
 */
typedef struct {
    const char *typed;
    const char *best; /* one of the names offered; the first wins a tie */
    size_t distance;  /* edits from `typed` to `best`; swapping two letters is one */
} kt_suggestion;

void kt_suggest_offer(kt_suggestion *suggestion, const char *name);

/* The same over an array that ends with NULL. */
const char *kt_suggest(const char *typed, const char *const *names);
