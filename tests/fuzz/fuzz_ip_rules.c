/* ipFilterRules. Whatever parses gives a verdict, and the peer's name cannot change one. */
#include "agent/sources/ip_rules.h"
#include "base/text.h"

#include <stdlib.h>

static void judge(kt_ip_rules *rules, const char *address)
{
    static const kt_peer_facts facts = {.name = {"edge.example.com"}};
    kt_ip_verdict early = kt_ip_rules_judge(rules, address, NULL);
    kt_ip_verdict verdict = kt_ip_rules_judge(rules, address, &facts);
    if (verdict == KT_IP_NEEDS_FACTS || (early != KT_IP_NEEDS_FACTS && early != verdict) ||
        (verdict == KT_IP_DENY && !kt_ip_rules_can_deny(rules)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = kt_span_dup((kt_span){size ? (const char *)data : "", size});
    kt_ip_rules *rules;
    kt_error err;
    if (text && kt_ip_rules_parse(text, &rules, &err) == KT_OK) {
        judge(rules, "127.0.0.1");
        judge(rules, "2001:db8::1");
        kt_ip_rules_free(rules);
    }
    free(text);
    return 0;
}
