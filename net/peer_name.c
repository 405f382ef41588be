#include "net/peer_name.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>

/* NULL on failure. */
static struct addrinfo *look_up(const char *host, int flags)
{
    struct addrinfo hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM}, *found;
    return getaddrinfo(host, NULL, &hints, &found) == 0 ? found : NULL;
}

static bool is_numeric(const char *host)
{
    struct addrinfo *found = look_up(host, AI_NUMERICHOST);
    if (found)
        freeaddrinfo(found);
    return found != NULL;
}

static bool describe(const struct addrinfo *address, int flags, kt_host_name *out)
{
    return getnameinfo(address->ai_addr, address->ai_addrlen, out->text, sizeof out->text, NULL, 0,
                       flags) == 0;
}

bool kt_name_has_address(const char *name, const char *address)
{
    struct addrinfo *all = look_up(name, 0);
    bool found = false;
    kt_host_name numeric;
    for (const struct addrinfo *one = all; one && !found; one = one->ai_next)
        found = describe(one, NI_NUMERICHOST, &numeric) && strcmp(numeric.text, address) == 0;
    if (all)
        freeaddrinfo(all);
    return found;
}

/* Whoever owns an address chooses its reverse record, which may even look like another address. */
kt_host_name kt_peer_name(const char *address)
{
    kt_host_name name;
    struct addrinfo *peer = look_up(address, AI_NUMERICHOST);
    if (!peer || !describe(peer, NI_NAMEREQD, &name) || is_numeric(name.text) ||
        !kt_name_has_address(name.text, address))
        snprintf(name.text, sizeof name.text, "%s", address);
    if (peer)
        freeaddrinfo(peer);
    return name;
}
