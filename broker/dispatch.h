/* Which requests this broker answers. Exactly these are advertised. */
#pragma once

#include "broker/request.h"

typedef void kt_handler(kt_request *request);

/* NULL for any other key. */
kt_handler *kt_handler_for(int api_key);
