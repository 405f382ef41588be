#include "agent/monitor/monitor.h"

#include "agent/monitor/reports.h"
#include "base/error.h"
#include "base/thread.h"
#include "net/http.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BODY_BYTES = 4096,
    MAX_HELD_BYTES = 1 << 20,
    MAX_CONNECTIONS = 64,
    TIMEOUT_MS = 30000,
    CLOSING_MS = 200,
};

#define HEADERS                                                                                    \
    "Cache-Control: no-store\r\n"                                                                  \
    "Content-Security-Policy: default-src 'none'; connect-src 'self'; img-src data:; "             \
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; require-trusted-types-for "            \
    "'script'\r\n"

struct kt_monitor {
    kt_agent *agent;
    struct event_base *loop;
    kt_http_server *server;
    kt_bell *stop;
    struct event *stopped;
    pthread_t thread;
    bool running;
};

typedef enum {
    NO_REPORT,
    FLUME,
    PROMETHEUS,
    HEALTH,
    STATUS
} report_kind;

typedef struct {
    report_kind kind;
    kt_buffer text;
    int status;
} report;

static void write_report(void *context, const kt_agent_status *status)
{
    report *wanted = context;
    if (wanted->kind == FLUME)
        kt_report_flume(status, &wanted->text);
    else if (wanted->kind == PROMETHEUS)
        kt_report_prometheus(status, &wanted->text);
    else if (wanted->kind == STATUS)
        kt_report_status(status, &wanted->text);
    else if (kt_report_health(status, &wanted->text) == KT_HEALTH_FAILING)
        wanted->status = 503;
}

/* Plain text/plain would not do: clients of the JSON list that too. */
static bool asks_for_prometheus(const kt_http_request *request)
{
    static const char version[] = "version=0.0.4";
    kt_span accept = kt_http_header(request, "Accept");
    return accept.at && memmem(accept.at, accept.len, version, strlen(version));
}

static report_kind route(const kt_http_request *request)
{
    kt_span path = kt_span_of(request->path);
    if (kt_span_is_nocase(path, "/metrics"))
        return asks_for_prometheus(request) ? PROMETHEUS : FLUME;
    if (kt_span_is(path, "/metrics/prometheus"))
        return PROMETHEUS;
    if (kt_span_is(path, "/health"))
        return HEALTH;
    return kt_span_is(path, "/status") ? STATUS : NO_REPORT;
}

static void send_report(kt_monitor *monitor, kt_http_request *request, report_kind kind)
{
    report wanted = {.kind = kind, .status = 200};
    const char *type = kind == PROMETHEUS ? "text/plain; version=0.0.4; charset=utf-8"
                                          : "application/json;charset=utf-8";
    if (kt_agent_look(monitor->agent, write_report, &wanted, NULL) != KT_OK || wanted.text.failed)
        kt_http_respond_text(request, 500, "out of memory");
    else
        kt_http_respond(
            request,
            &(kt_http_response){wanted.status, type, HEADERS, {wanted.text.data, wanted.text.len}});
    kt_buffer_free(&wanted.text);
}

/* Flume answers a POST like a GET. */
static bool is_allowed(const char *method)
{
    return strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0 || strcmp(method, "POST") == 0;
}

static void on_request(void *context, kt_http_request *request)
{
    report_kind kind = route(request);
    if (!is_allowed(request->method))
        kt_http_respond_text(request, 403, "use GET");
    else if (kind != NO_REPORT)
        send_report(context, request, kind);
    else if (strcmp(request->path, "/") == 0)
        kt_http_respond(request, &(kt_http_response){200, "text/html;charset=utf-8", HEADERS,
                                                     kt_monitor_page()});
    else
        kt_http_respond_text(request, 404, "try /, /metrics, /metrics/prometheus or /health");
}

static void on_stop(evutil_socket_t fd, short what, void *loop)
{
    (void)fd;
    (void)what;
    (void)event_base_loopbreak(loop);
}

static void *serve(void *loop)
{
    (void)event_base_dispatch(loop);
    return NULL;
}

static kt_status open_loop(kt_monitor *monitor, kt_error *err)
{
    kt_status rc = kt_bell_open(&monitor->stop, err);
    if (rc != KT_OK)
        return rc;
    monitor->loop = event_base_new();
    if (monitor->loop)
        monitor->stopped =
            event_new(monitor->loop, kt_bell_fd(monitor->stop), EV_READ, on_stop, monitor->loop);
    return monitor->stopped && event_add(monitor->stopped, NULL) == 0 ? KT_OK : kt_fail_nomem(err);
}

kt_status kt_monitor_start(kt_agent *agent, const kt_monitor_settings *settings,
                           const kt_logger *logger, kt_monitor **out, kt_error *err)
{
    *out = NULL;
    kt_monitor *monitor = calloc(1, sizeof *monitor);
    if (!monitor)
        return kt_fail_nomem(err);
    monitor->agent = agent;
    kt_http_options options = {.name = "monitoring",
                               .host = settings->host,
                               .port = settings->port,
                               .max_body_bytes = MAX_BODY_BYTES,
                               .max_held_bytes = MAX_HELD_BYTES,
                               .max_connections = MAX_CONNECTIONS,
                               .timeout_ms = TIMEOUT_MS,
                               .handle = on_request,
                               .context = monitor,
                               .logger = logger};
    kt_status rc = open_loop(monitor, err);
    if (rc == KT_OK)
        rc = kt_http_open(monitor->loop, &options, &monitor->server, err);
    if (rc == KT_OK)
        rc = kt_thread_start(&monitor->thread, "kt-monitor", serve, monitor->loop, err);
    if (rc != KT_OK) {
        kt_monitor_stop(monitor);
        return rc;
    }
    monitor->running = true;
    const kt_endpoint *bound = kt_http_endpoint(monitor->server);
    kt_log(logger, KT_LOG_INFO, "monitoring at http://%s/%s",
           kt_format_address(bound->host, bound->port).text,
           strcmp(bound->host, "127.0.0.1") == 0
               ? " (for other machines, add -Dkt.monitoring.bind=0.0.0.0)"
               : "");
    *out = monitor;
    return KT_OK;
}

void kt_monitor_stop(kt_monitor *monitor)
{
    if (!monitor)
        return;
    if (monitor->running) {
        kt_bell_ring(monitor->stop);
        (void)pthread_join(monitor->thread, NULL);
    }
    kt_http_close(monitor->server, CLOSING_MS);
    if (monitor->stopped)
        event_free(monitor->stopped);
    if (monitor->loop)
        event_base_free(monitor->loop);
    kt_bell_close(monitor->stop);
    free(monitor);
}
