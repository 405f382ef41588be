/* The input is a --topic on its first line, and a --member on each of the others. */
#include "tools/groups/scenario.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LINES = 16,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *rest = text;
    const char *lines[MAX_LINES];
    size_t count = 0;
    do
        lines[count++] = strsep(&rest, "\n");
    while (rest && count < MAX_LINES);

    kt_groups_request request = {.topics = {.items = lines, .count = 1},
                                 .preview_members = {.items = lines + 1, .count = count - 1}};
    kt_scenario scenario = {0};
    kt_error err = {0};
    kt_status rc = kt_scenario_parse(&scenario, &request, &err);
    if (rc == KT_OK && !kt_scenario_lacks_counts(&scenario))
        rc = kt_scenario_complete(&scenario, &(kt_groups_session){0}, &err);
    if (rc == KT_OK ? scenario.member_count != count - 1 : rc != KT_EINVAL || !err.message[0])
        abort();
    kt_scenario_free(&scenario);
    free(text);
    return 0;
}
