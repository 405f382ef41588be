/* The findings in words: titled sections of labelled lines, for the terminal and for the page. */
#pragma once

#include "tools/size/findings.h"

/* The texts last for the call. They are plain, and may hold a user's bytes: escape them. */
typedef struct {
    void *context;
    void (*section)(void *context, const char *title);
    void (*line)(void *context, const char *label, const char *text); /* label may be "" */
    void (*key_chart)(void *context, const kt_size_findings *findings);
    void (*verify_chart)(void *context, const kt_size_findings *findings);
} kt_size_writer;

/* Tells everything that was found, in reading order. */
void kt_size_account(const kt_size_findings *findings, const kt_size_writer *writer);
