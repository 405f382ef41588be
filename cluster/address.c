#include "cluster/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    PORT_MAX = 65535
};

static bool is_host_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           (c && strchr(".-_:%", c));
}

bool kt_address_set(kt_address *address, const char *host, size_t host_len, int64_t port)
{
    if (host_len >= 2 && host[0] == '[' && host[host_len - 1] == ']') {
        host++;
        host_len -= 2;
    }
    if (!host_len || host_len >= sizeof address->host || port < 1 || port > PORT_MAX)
        return false;
    for (size_t i = 0; i < host_len; i++) {
        if (!is_host_character(host[i]))
            return false;
    }
    bool ipv6 = memchr(host, ':', host_len) != NULL;
    snprintf(address->host, sizeof address->host, "%.*s", (int)host_len, host);
    snprintf(address->text, sizeof address->text, "%s%.*s%s:%d", ipv6 ? "[" : "", (int)host_len,
             host, ipv6 ? "]" : "", (int)port);
    address->port = (int32_t)port;
    return true;
}

/* 0 unless it is all digits and in range. */
static int32_t read_port(const char *at, const char *end)
{
    int32_t port = 0;
    for (; at < end; at++) {
        if (*at < '0' || *at > '9' || port > PORT_MAX)
            return 0;
        port = port * 10 + (*at - '0');
    }
    return port;
}

bool kt_address_parse(kt_address *address, const char *text, size_t len, int32_t default_port)
{
    const char *end = text + len;
    const char *scheme_end = memmem(text, len, "://", 3);
    if (scheme_end)
        text = scheme_end + 3;
    while (text < end && isspace((unsigned char)*text))
        text++;
    while (text < end && isspace((unsigned char)end[-1]))
        end--;

    const char *colon = memrchr(text, ':', (size_t)(end - text));
    if (!colon || end[-1] == ']')
        return kt_address_set(address, text, (size_t)(end - text), default_port);
    return kt_address_set(address, text, (size_t)(colon - text), read_port(colon + 1, end));
}

bool kt_address_is_numeric(const kt_address *address)
{
    struct in_addr ipv4;
    return strchr(address->host, ':') || inet_pton(AF_INET, address->host, &ipv4) == 1;
}
