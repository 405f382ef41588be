/* Any text as a line of librdkafka's log, part of which a peer chooses. */
#include "cluster/failure.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const kt_security_settings security = {
        .protocol_name = "SASL_SSL", .tls = true, .sasl = true, .sasl_mechanism = "SCRAM-SHA-256"};
    char *line = strndup((const char *)data, size);
    kt_failure failure;
    if (line && kt_failure_parse(line, &failure)) {
        kt_error err;
        kt_failure_explain(&failure, &(kt_failure_context){.security = &security}, &err);
        for (const char *at = err.message; *at; at++) {
            if (*at < ' ' || *at > '~')
                abort();
        }
    }
    free(line);
    return 0;
}
