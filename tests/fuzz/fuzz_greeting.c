/*
 * Any bytes from a broker while a connection opens. The first byte chooses the login, and the
 * second how many bytes arrive at a time.
 */
#include "transport/greeting.h"
#include "transport/inbox.h"

#include <stdlib.h>
#include <string.h>

static void check_printable(const kt_failure *failure)
{
    for (const char *at = failure->detail; *at; at++)
        if (*at < ' ' || *at > '~')
            abort();
}

static void converse(kt_greeting *greeting, const uint8_t *data, size_t size, size_t stride)
{
    kt_inbox inbox = {.limit = 2048};
    kt_greeting_step step = kt_greeting_begin(greeting);
    for (size_t len; size > 0 && step == KT_GREETING_SEND; data += len, size -= len) {
        size_t room;
        void *at = kt_inbox_room(&inbox, &room);
        len = size < stride ? size : stride;
        if (!at || room < len) /* every whole frame has been taken */
            abort();
        memcpy(at, data, len);
        if (!kt_inbox_commit(&inbox, len))
            break;
        kt_reader frame;
        while (step == KT_GREETING_SEND && kt_inbox_take(&inbox, &frame))
            step = kt_greeting_answer(greeting, &frame);
    }
    kt_inbox_free(&inbox);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const mechanisms[] = {NULL, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
    if (size < 2)
        return 0;
    const char *mechanism = mechanisms[data[0] % 4];
    kt_settings settings = {.security = {.sasl = mechanism != NULL,
                                         .sasl_mechanism = mechanism,
                                         .sasl_username = "user",
                                         .sasl_password = "pencil"}};
    kt_failure failure = {0};
    kt_greeting greeting = {.settings = &settings, .failure = &failure};
    converse(&greeting, data + 2, size - 2, (size_t)data[1] + 1);
    check_printable(&failure);
    if (greeting.has_logged_in && greeting.scram.digest) /* it cannot know the random nonce */
        abort();
    kt_greeting_clear(&greeting);
    return 0;
}
