/*
 * What a connection says before it is ready: ApiVersions, then the SASL login, which it may later
 * repeat. One request is out at a time. Nothing here touches a socket.
 */
#pragma once

#include "cluster/failure.h"
#include "protocol/message.h"
#include "transport/scram.h"

typedef enum {
    KT_GREETING_SEND, /* write `request`, and hand over the answer */
    KT_GREETING_DONE,
    KT_GREETING_FAILED
} kt_greeting_step;

typedef struct {
    bool listed;
    int16_t min, max;
} kt_version_range;

typedef struct kt_greeting kt_greeting;

/* Starts zeroed, but for the first two members. */
struct kt_greeting {
    const kt_settings *settings;
    kt_failure *failure;
    kt_version_range versions[KT_API_KEY_LIMIT];
    int64_t session_lifetime_ms; /* 0 when the login never has to be repeated */
    bool has_logged_in;
    kt_writer request;
    kt_request_header header; /* of the latest request */
    kt_greeting_step (*on_answer)(kt_greeting *greeting, kt_reader *frame);
    kt_scram scram;
};

kt_greeting_step kt_greeting_begin(kt_greeting *greeting);
kt_greeting_step kt_greeting_log_in(kt_greeting *greeting);
kt_greeting_step kt_greeting_answer(kt_greeting *greeting, kt_reader *frame);

/* Wipes and frees the request and the state of the login. The rest stays. */
void kt_greeting_clear(kt_greeting *greeting);

/* The highest version within min..max that the broker speaks, or -1. */
int16_t kt_greeting_version(const kt_greeting *greeting, int16_t api_key, int16_t min, int16_t max);

/* The next header of the connection, whether for the greeting or not. */
kt_request_header kt_greeting_header(kt_greeting *greeting, int16_t api_key, int16_t version);
