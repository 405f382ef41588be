#include "broker/dispatch.h"
#include "broker/requests/handlers.h"

#include <ctype.h>

/* Kafka's rule: letters, digits, dots and dashes, with a letter or digit at each end. */
static bool is_software_label(const char *text)
{
    if (!isalnum((unsigned char)*text))
        return false;
    while (isalnum((unsigned char)*text) || *text == '.' || *text == '-')
        text++;
    return !*text && isalnum((unsigned char)text[-1]);
}

static void advertise(kt_request *request, int key)
{
    kt_api_versions_response *response = request->response;
    const kt_api *api = kt_api_find(key);
    kt_api_versions_response_api *entry = kt_items_add(request->arena, &response->api_keys);
    if (!entry)
        return;
    entry->api_key = (int16_t)key;
    entry->min_version = kt_api_advertised_min(api);
    entry->max_version = api->max_version;
}

void kt_handle_api_versions(kt_request *request)
{
    const kt_api_versions_request *body = request->body;
    kt_api_versions_response *response = request->response;
    if (!body) {
        /* Of a version too new to read. The answer, in version 0, says which to try instead. */
        response->error_code = KT_ERR_UNSUPPORTED_VERSION;
        advertise(request, KT_API_API_VERSIONS);
    } else if (request->version >= 3 && !(is_software_label(body->client_software_name) &&
                                          is_software_label(body->client_software_version))) {
        response->error_code = KT_ERR_INVALID_REQUEST;
    } else {
        for (int key = 0; key < KT_API_KEY_LIMIT; key++) {
            if (kt_handler_for(key))
                advertise(request, key);
        }
    }
    kt_request_reply(request);
}
