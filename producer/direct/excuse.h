/* Why a batch failed, kept until its turn to be reported. */
#pragma once

#include "protocol/messages/data.h"

#include <kt/common.h>

typedef struct kt_excuse kt_excuse;

/*
 * Copies `cause`, and what `answer`, if given, says of the batch and of single records. Never
 * NULL: without memory it is an excuse that says so.
 */
kt_excuse *kt_excuse_new(const kt_error *cause, const kt_produce_response_partition *answer);
void kt_excuse_free(kt_excuse *excuse);

const kt_error *kt_excuse_error(const kt_excuse *excuse);

/* As a kt_batch_verdict's message_of; `context` is the excuse. */
const char *kt_excuse_message_of(void *context, int32_t index);
