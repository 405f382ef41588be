/* The topics in a consumer's subscription, which is its metadata in JoinGroup. */
#pragma once

#include "protocol/reader.h"

typedef struct {
    kt_reader in;
    size_t topics_left;
} kt_subscription_reader;

/* Every version begins with the topics, so later ones than we know are read too. */
void kt_subscription_open(kt_subscription_reader *reader, kt_bytes metadata);

/* NULL at the end, and for a malformed subscription: check `in.failed` afterwards. */
const char *kt_subscription_next(kt_subscription_reader *reader, kt_arena *arena);
