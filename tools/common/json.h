/* The --json form of a command's output, built with jansson. */
#pragma once

#include <kt/common.h>

#include <jansson.h>

/* A string from any bytes: what is not UTF-8 becomes U+FFFD. JSON's null for NULL. */
json_t *kt_json_bytes(const void *data, size_t len);
json_t *kt_json_text(const char *text);

/*
 * Writes `value` to stdout as one line, and releases it. NULL, which is how jansson's constructors
 * pass on a failed allocation, gives KT_ENOMEM.
 */
kt_status kt_json_print(json_t *value, kt_error *err);

/* Gives `item` to `*array`. If either is NULL or memory runs out, `*array` ends up NULL. */
void kt_json_append(json_t **array, json_t *item);
