/* The main thread of a running agent: it reloads the files when they change, and on SIGHUP. */
#pragma once

#include "agent/agent.h"
#include "tools/agent/conf_files.h"

kt_status kt_catch_hangups(kt_error *err);

/* Returns when a stop is requested. `files` is what the agent runs, and follows the changes. */
void kt_reload_until_stopped(kt_agent *agent, kt_conf_files *files, const kt_agent_flags *flags);
