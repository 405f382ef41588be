#include "agent/sources/loop.h"

#include "base/error.h"

#include <errno.h>
#include <event2/event.h>

static void on_stop(evutil_socket_t fd, short what, void *base)
{
    (void)fd;
    (void)what;
    (void)event_base_loopexit(base, NULL);
}

kt_status kt_source_loop_open(kt_source_loop *loop, const kt_component *context, kt_error *err)
{
    *loop = (kt_source_loop){.base = event_base_new()};
    if (loop->base)
        loop->stop = event_new(loop->base, kt_bell_fd(context->stop), EV_READ, on_stop, loop->base);
    if (!loop->stop || event_add(loop->stop, NULL) != 0)
        return kt_fail_errno(err, errno, "cannot create an event loop");
    return KT_OK;
}

kt_status kt_source_loop_run(kt_source_loop *loop, kt_error *err)
{
    if (event_base_dispatch(loop->base) < 0)
        return kt_fail_errno(err, errno, "the event loop failed");
    return KT_OK;
}

void kt_source_loop_close(kt_source_loop *loop)
{
    if (loop->stop)
        event_free(loop->stop);
    if (loop->base)
        event_base_free(loop->base);
}

void kt_source_announce(const kt_component *context, const kt_endpoint *bound)
{
    kt_log(&context->logger, KT_LOG_INFO, "listening on %s",
           kt_format_address(bound->host, bound->port).text);
}
