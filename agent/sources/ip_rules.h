/* Flume's ipFilterRules: the first that matches a peer decides, and without one it is admitted. */
#pragma once

#include "net/peer_name.h"

#include <kt/common.h>

typedef struct kt_ip_rules kt_ip_rules; /* for one thread */

/* What only the resolver can tell of a peer. */
typedef struct {
    kt_host_name name;
    bool is_this_host;
} kt_peer_facts;

typedef enum {
    KT_IP_ALLOW,
    KT_IP_DENY,
    KT_IP_NEEDS_FACTS
} kt_ip_verdict;

kt_status kt_ip_rules_parse(const char *text, kt_ip_rules **out, kt_error *err);
void kt_ip_rules_free(kt_ip_rules *rules); /* accepts NULL */

bool kt_ip_rules_can_deny(const kt_ip_rules *rules);

/* `address` is numeric. `facts` may be NULL, to learn whether they are needed. */
kt_ip_verdict kt_ip_rules_judge(kt_ip_rules *rules, const char *address,
                                const kt_peer_facts *facts);
