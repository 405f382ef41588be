/* The admin client of a command. Link kt_tools_admin, which brings librdkafka. */
#pragma once

#include "cluster/client.h"
#include "tools/common/cluster_options.h"

/* The settings that the flags stand for. Report a failure with kt_setup_failure. */
kt_status kt_admin_settings(const kt_cluster_options *options, kt_settings **out, kt_error *err);

/* A client of a cluster that answers, or NULL. The settings outlive it. */
kt_status kt_admin_connect(const kt_settings *settings, kt_client **out, kt_error *err);
