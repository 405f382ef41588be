#include "broker/dispatch.h"

#include "broker/requests/handlers.h"

static kt_handler *const handlers[KT_API_KEY_LIMIT] = {
    [KT_API_API_VERSIONS] = kt_handle_api_versions,
};

kt_handler *kt_handler_for(int api_key)
{
    return api_key >= 0 && api_key < KT_API_KEY_LIMIT ? handlers[api_key] : NULL;
}
