#include "transport/greeting.h"

#include "transport/fault.h"

#include <string.h>

enum {
    FIRST_WITH_SOFTWARE_NAME = 3
};

kt_request_header kt_greeting_header(kt_greeting *greeting, int16_t api_key, int16_t version)
{
    int32_t previous = greeting->header.correlation_id;
    greeting->header =
        (kt_request_header){.api_key = api_key,
                            .api_version = version,
                            .correlation_id = previous < INT32_MAX ? previous + 1 : 1,
                            .client_id = greeting->settings->client_id};
    return greeting->header;
}

int16_t kt_greeting_version(const kt_greeting *greeting, int16_t api_key, int16_t min, int16_t max)
{
    if (api_key < 0 || api_key >= KT_API_KEY_LIMIT)
        return -1;
    kt_version_range theirs = greeting->versions[api_key];
    if (theirs.max < max)
        max = theirs.max;
    if (!theirs.listed || max < min || max < theirs.min)
        return -1;
    return max;
}

static kt_greeting_step on_versions(kt_greeting *greeting, kt_reader *frame);

static kt_greeting_step ask_versions(kt_greeting *greeting, int16_t version)
{
    kt_request_header header = kt_greeting_header(greeting, KT_API_API_VERSIONS, version);
    kt_api_versions_request request = {"kt", KT_VERSION};
    kt_error err;
    greeting->on_answer = on_versions;
    if (kt_request_write(&greeting->request, &header, &request, &err) == KT_OK)
        return KT_GREETING_SEND;
    kt_fault(greeting->failure, KT_CAUSE_OTHER, "%s", err.message);
    return KT_GREETING_FAILED;
}

/* That refusal is laid out as version 0, whichever was asked for. */
static bool refuses_version(kt_reader frame)
{
    kt_read_i32(&frame, "correlation_id");
    return kt_read_i16(&frame, "error_code") == KT_ERR_UNSUPPORTED_VERSION;
}

static bool read_versions(kt_greeting *greeting, kt_reader *frame, kt_arena *arena)
{
    void *body;
    kt_error err;
    if (kt_response_read(frame, &greeting->header, arena, &body, &err) != KT_OK) {
        kt_fault(greeting->failure, KT_CAUSE_OTHER, "%s", err.message);
        return false;
    }
    const kt_api_versions_response *response = body;
    if (response->error_code != 0) {
        kt_fault(greeting->failure, KT_CAUSE_OTHER, "it answered ApiVersions with %s",
                 kt_error_code_name(response->error_code));
        return false;
    }
    for (size_t i = 0; i < response->api_keys.count; i++) {
        kt_api_versions_response_api api = response->api_keys.items[i];
        if (api.api_key >= 0 && api.api_key < KT_API_KEY_LIMIT)
            greeting->versions[api.api_key] =
                (kt_version_range){true, api.min_version, api.max_version};
    }
    return true;
}

static kt_greeting_step on_versions(kt_greeting *greeting, kt_reader *frame)
{
    if (greeting->header.api_version > 0 && refuses_version(*frame))
        return ask_versions(greeting, 0);
    kt_arena arena = {0};
    bool ok = read_versions(greeting, frame, &arena);
    kt_arena_free(&arena);
    if (!ok)
        return KT_GREETING_FAILED;
    return greeting->settings->security.sasl ? kt_greeting_log_in(greeting) : KT_GREETING_DONE;
}

kt_greeting_step kt_greeting_begin(kt_greeting *greeting)
{
    return ask_versions(greeting, FIRST_WITH_SOFTWARE_NAME);
}

static void wipe_request(kt_writer *request)
{
    if (request->data)
        explicit_bzero(request->data, request->len);
    kt_writer_free(request);
}

kt_greeting_step kt_greeting_answer(kt_greeting *greeting, kt_reader *frame)
{
    wipe_request(&greeting->request);
    return greeting->on_answer(greeting, frame);
}

void kt_greeting_clear(kt_greeting *greeting)
{
    wipe_request(&greeting->request);
    kt_scram_clear(&greeting->scram);
}
