#include "agent/definitions.h"

#include <string.h>

const char *kt_definition(kt_definitions definitions, const char *name)
{
    size_t len = strlen(name);
    for (size_t i = definitions.count; i--;) {
        const char *pair = definitions.pairs[i];
        if (strncmp(pair, name, len) == 0 && (pair[len] == '=' || !pair[len]))
            return pair + len + (pair[len] == '=');
    }
    return NULL;
}
