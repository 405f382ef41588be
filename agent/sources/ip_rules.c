#include "agent/sources/ip_rules.h"

#include "base/error.h"
#include "base/text.h"
#include "protocol/big_endian.h"
#include "regex/regex.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_RULES = 10000
};

typedef struct {
    kt_ip_verdict verdict;
    bool by_name;
    kt_regex *pattern; /* NULL for the name localhost */
} rule;

struct kt_ip_rules {
    rule *items;
    size_t count, capacity;
};

static bool take_prefix(kt_span *text, const char *prefix)
{
    size_t len = strlen(prefix);
    if (text->len < len || memcmp(text->at, prefix, len) != 0)
        return false;
    *text = (kt_span){text->at + len, text->len - len};
    return true;
}

/* Flume makes a regular expression of it, so that [0-4] and (a|b) work beside * and ?. */
static kt_status compile_pattern(kt_span glob, kt_regex **out, kt_error *err)
{
    kt_buffer expression = {0};
    kt_buffer_puts(&expression, "(?i)");
    for (size_t i = 0; i < glob.len; i++) {
        char c = glob.at[i];
        if (c == '.' || c == '*' || c == '?')
            kt_buffer_puts(&expression, c == '.' ? "\\." : c == '*' ? ".*" : ".");
        else
            kt_buffer_putc(&expression, c);
    }
    const char *text = kt_buffer_text(&expression);
    kt_status rc =
        expression.failed ? kt_fail_nomem(err) : kt_regex_compile_unnamed(text, out, err);
    kt_buffer_free(&expression);
    return rc;
}

static kt_status parse_rule(kt_span text, rule *out, kt_error *err)
{
    bool allows = take_prefix(&text, "allow:");
    bool has_verdict = allows || take_prefix(&text, "deny:");
    *out = (rule){allows ? KT_IP_ALLOW : KT_IP_DENY, take_prefix(&text, "name:"), NULL};
    if (!has_verdict || (!out->by_name && !take_prefix(&text, "ip:")) || !text.len)
        return kt_fail(err, KT_ECONFIG,
                       "expected allow or deny, ip or name, and a pattern, as in allow:ip:10.1.*");
    for (size_t i = 0; i < text.len; i++)
        if (strchr("/ \t", text.at[i]))
            return kt_fail(err, KT_ECONFIG,
                           "a pattern with '%c' matches nobody; write one like 10.1.*, and put "
                           "commas between rules",
                           text.at[i]);
    if (out->by_name && kt_span_is(text, "localhost"))
        return KT_OK;
    return compile_pattern(text, &out->pattern, err);
}

static kt_status add_rules(kt_ip_rules *rules, kt_span rest, kt_error *err)
{
    for (kt_span item; kt_list_next(&rest, ',', &item); rules->count++) {
        if (rules->count == MAX_RULES)
            return kt_fail(err, KT_ECONFIG, "there are more than %d rules", MAX_RULES);
        if (!kt_array_reserve((void *)&rules->items, &rules->capacity, rules->count + 1,
                              sizeof *rules->items))
            return kt_fail_nomem(err);
        kt_status rc = parse_rule(item, &rules->items[rules->count], err);
        if (rc != KT_OK)
            return kt_wrap(err, rc, "'%s'", kt_show(item).text);
    }
    return rules->count ? KT_OK : kt_fail(err, KT_ECONFIG, "there is no rule");
}

kt_status kt_ip_rules_parse(const char *text, kt_ip_rules **out, kt_error *err)
{
    kt_ip_rules *rules = calloc(1, sizeof *rules);
    kt_status rc = rules ? add_rules(rules, kt_span_of(text), err) : kt_fail_nomem(err);
    if (rc != KT_OK)
        kt_ip_rules_free(rules);
    *out = rc == KT_OK ? rules : NULL;
    return rc;
}

void kt_ip_rules_free(kt_ip_rules *rules)
{
    if (!rules)
        return;
    for (size_t i = 0; i < rules->count; i++)
        kt_regex_free(rules->items[i].pattern);
    free(rules->items);
    free(rules);
}

bool kt_ip_rules_can_deny(const kt_ip_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].verdict == KT_IP_DENY)
            return true;
    return false;
}

/* A pattern that reaches a match limit admits nobody and denies everybody. */
static bool matches(const rule *r, const char *text)
{
    bool found;
    kt_error err;
    if (kt_regex_find(r->pattern, kt_span_of(text), &found, &err) != KT_OK)
        return r->verdict == KT_IP_DENY;
    return found;
}

/* Java writes all eight groups of an IPv6 address. Rules may be in either form. */
static bool matches_peer(const rule *r, const char *address)
{
    uint8_t bytes[16];
    if (matches(r, address))
        return true;
    if (inet_pton(AF_INET6, address, bytes) != 1)
        return false;
    char full[INET6_ADDRSTRLEN];
    for (size_t i = 0, len = 0; i < sizeof bytes; i += 2)
        len += (size_t)snprintf(full + len, sizeof full - len, "%s%x", i ? ":" : "",
                                kt_load_be16(bytes + i));
    return matches(r, full);
}

kt_ip_verdict kt_ip_rules_judge(kt_ip_rules *rules, const char *address, const kt_peer_facts *facts)
{
    for (size_t i = 0; i < rules->count; i++) {
        const rule *r = &rules->items[i];
        if (!r->pattern && strcmp(address, "127.0.0.1") == 0)
            return r->verdict;
        if (r->by_name && !facts)
            return KT_IP_NEEDS_FACTS;
        if (r->pattern ? matches_peer(r, r->by_name ? facts->name.text : address)
                       : facts && facts->is_this_host)
            return r->verdict;
    }
    return KT_IP_ALLOW;
}
