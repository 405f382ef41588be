/* The protocol of sd_notify(3) is one datagram; libsystemd would slow every start for it. */
#include "tools/common/service.h"

#include "tools/common/messages.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* 0 or an errno. A leading @ stands for the NUL of an abstract address. */
static int notify(const char *path, const char *message)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length >= sizeof address.sun_path)
        return ENAMETOOLONG;
    memcpy(address.sun_path, path, length);
    if (path[0] == '@')
        address.sun_path[0] = '\0';

    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    ssize_t sent = sendto(fd, message, strlen(message), 0, (struct sockaddr *)&address, size);
    int failure = sent < 0 ? errno : 0;
    (void)close(fd);
    return failure;
}

void kt_service_ready(void)
{
    const char *path = getenv("NOTIFY_SOCKET");
    int failure = path && *path ? notify(path, "READY=1") : 0;
    if (failure)
        kt_say_warning("cannot report readiness to NOTIFY_SOCKET %s: %s", path, strerror(failure));
}
