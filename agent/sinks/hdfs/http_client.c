#include "agent/sinks/hdfs/http_client.h"

#include "agent/sinks/hdfs/libcurl.h"
#include "base/clock.h"
#include "base/error.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_ANSWER_BYTES = 256 * 1024,
    STOP_GRACE_MS = 2000,
    LONGEST_WAIT_MS = 60 * 1000,
};

struct kt_http_client {
    const kt_libcurl *curl;
    const kt_bell *stop;
    bool gave_up;
    char *ca_file;
    CURLM *multi; /* keeps the connections */
    struct curl_slist *headers;

    kt_buffer server; /* "host:port" of the call in hand */
    kt_buffer body;
    kt_buffer location;
    char reason[CURL_ERROR_SIZE];
};

static size_t keep_answer(char *data, size_t size, size_t count, void *context)
{
    kt_buffer *body = context;
    if (size * count > MOST_ANSWER_BYTES - body->len)
        return 0;
    kt_buffer_append(body, data, size * count);
    return body->failed ? 0 : size * count;
}

static bool is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

/* libcurl's own parser says who the server is, so that we cannot disagree with it. */
static kt_status find_server(kt_http_client *client, const char *text, bool *loopback,
                             kt_error *err)
{
    const kt_libcurl *curl = client->curl;
    bool is_http = strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0;
    CURLU *url = curl->url();
    char *host = NULL;
    char *port = NULL;
    bool valid = is_http && url && curl->url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
                 curl->url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
                 curl->url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK;
    kt_buffer_clear(&client->server);
    if (valid) {
        kt_buffer_printf(&client->server, "%s:%s", KT_SHOW(host), port);
        *loopback = is_loopback(host);
    }
    curl->free(host);
    curl->free(port);
    curl->url_cleanup(url);
    if (valid)
        return KT_OK;
    return kt_fail(err, KT_EINVAL, "'%s' is not an http or https address",
                   kt_show((kt_span){text, strcspn(text, "?")}).text);
}

static bool set_request(kt_http_client *client, CURL *easy, const kt_http_call *call)
{
    __typeof__(client->curl->easy_setopt) set = client->curl->easy_setopt;
    if (set(easy, CURLOPT_URL, call->url) || set(easy, CURLOPT_PATH_AS_IS, 1L) ||
        set(easy, CURLOPT_CUSTOMREQUEST, call->method))
        return false;
    if (strcmp(call->method, "GET") == 0)
        return true;
    /* libcurl repeats a request that got no answer on a connection that it had used before. */
    long once = call->body.len > 0;
    return !(set(easy, CURLOPT_HTTPHEADER, client->headers) ||
             set(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.len) ||
             set(easy, CURLOPT_POSTFIELDS, once ? call->body.at : "") ||
             set(easy, CURLOPT_FRESH_CONNECT, once) || set(easy, CURLOPT_FORBID_REUSE, once));
}

static bool set_transport(kt_http_client *client, CURL *easy, bool loopback)
{
    __typeof__(client->curl->easy_setopt) set = client->curl->easy_setopt;
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Or else giving up would wait for a name server. An older library refuses it. */
    (void)set(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (loopback && set(easy, CURLOPT_PROXY, ""))
        return false;
    if (client->ca_file &&
        (set(easy, CURLOPT_CAINFO, client->ca_file) || set(easy, CURLOPT_CAPATH, (char *)NULL)))
        return false;
    return !(set(easy, CURLOPT_NOSIGNAL, 1L) ||
             set(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) ||
             set(easy, CURLOPT_ERRORBUFFER, client->reason) ||
             set(easy, CURLOPT_WRITEFUNCTION, keep_answer) ||
             set(easy, CURLOPT_WRITEDATA, &client->body));
}

static kt_status read_outcome(kt_http_client *client, kt_error *err)
{
    int left;
    const CURLMsg *message = client->curl->multi_info_read(client->multi, &left);
    CURLcode code = message ? message->data.result : CURLE_OUT_OF_MEMORY;
    if (code == CURLE_OK)
        return KT_OK;
    if (code == CURLE_WRITE_ERROR && !client->body.failed)
        return kt_fail(err, KT_ETOOLARGE, "its answer is over %d bytes", MOST_ANSWER_BYTES);
    return kt_fail(err, KT_EUNREACHABLE, "%s",
                   KT_SHOW(client->reason[0] ? client->reason : client->curl->easy_strerror(code)));
}

static kt_status transfer(kt_http_client *client, int64_t deadline, kt_error *err)
{
    const kt_libcurl *curl = client->curl;
    bool stopping = false;
    for (;;) {
        int running;
        if (curl->multi_perform(client->multi, &running) != CURLM_OK)
            return kt_fail_nomem(err);
        if (!running)
            return read_outcome(client, err);
        if (!stopping && client->stop && kt_bell_rung(client->stop)) {
            stopping = true;
            deadline = kt_sooner(deadline, kt_deadline(STOP_GRACE_MS));
        }
        if (kt_now_ms() >= deadline) {
            client->gave_up = stopping;
            return kt_fail(err, KT_ETIMEOUT, "no answer %s",
                           stopping ? "before the agent's stop" : "within hdfs.callTimeout");
        }
        unsigned bells = client->stop && !stopping;
        struct curl_waitfd bell = {bells ? kt_bell_fd(client->stop) : -1, CURL_WAIT_POLLIN, 0};
        int wait_ms = kt_time_left(deadline, LONGEST_WAIT_MS);
        if (curl->multi_poll(client->multi, &bell, bells, wait_ms, NULL) != CURLM_OK)
            return kt_fail(err, KT_EIO, "cannot wait for its answer");
    }
}

static kt_status read_answer(kt_http_client *client, CURL *easy, kt_http_answer *answer,
                             kt_error *err)
{
    char *location = NULL;
    (void)client->curl->easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &answer->status);
    (void)client->curl->easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
    kt_buffer_clear(&client->location);
    if (location) {
        kt_buffer_puts(&client->location, location);
        answer->location = kt_buffer_text(&client->location);
    }
    answer->body = (kt_span){kt_buffer_text(&client->body), client->body.len};
    return client->location.failed || client->body.failed ? kt_fail_nomem(err) : KT_OK;
}

kt_status kt_http_client_call(kt_http_client *client, const kt_http_call *call,
                              kt_http_answer *answer, kt_error *err)
{
    const kt_libcurl *curl = client->curl;
    bool loopback = false;
    *answer = (kt_http_answer){0};
    if (client->gave_up)
        return kt_fail(err, KT_ETIMEOUT, "not tried: the agent is stopping, and HDFS is silent");
    kt_status rc = find_server(client, call->url, &loopback, err);
    if (rc != KT_OK)
        return rc;
    kt_buffer_clear(&client->body);
    client->reason[0] = '\0';
    CURL *easy = curl->easy_init();
    if (!easy || !set_request(client, easy, call) || !set_transport(client, easy, loopback) ||
        curl->multi_add_handle(client->multi, easy) != CURLM_OK) {
        curl->easy_cleanup(easy);
        return kt_fail(err, KT_EIO, "libcurl cannot prepare the request");
    }
    rc = transfer(client, call->deadline, err);
    if (rc == KT_OK)
        rc = read_answer(client, easy, answer, err);
    (void)curl->multi_remove_handle(client->multi, easy);
    curl->easy_cleanup(easy);
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "%s", kt_buffer_text(&client->server));
}

kt_status kt_http_client_open(const char *ca_file, const kt_bell *stop, kt_http_client **out,
                              kt_error *err)
{
    const kt_libcurl *curl;
    *out = NULL;
    kt_status rc = kt_libcurl_load(&curl, err);
    if (rc != KT_OK)
        return rc;
    kt_http_client *client = calloc(1, sizeof *client);
    if (!client)
        return kt_fail_nomem(err);
    client->curl = curl;
    client->stop = stop;
    client->ca_file = ca_file ? strdup(ca_file) : NULL;
    client->multi = curl->multi_init();
    client->headers = curl->slist_append(NULL, "Content-Type: application/octet-stream");
    if ((ca_file && !client->ca_file) || !client->multi || !client->headers ||
        !curl->slist_append(client->headers, "Expect:")) { /* saves a round trip */
        kt_http_client_close(client);
        return kt_fail_nomem(err);
    }
    *out = client;
    return KT_OK;
}

void kt_http_client_close(kt_http_client *client)
{
    if (!client)
        return;
    if (client->multi)
        (void)client->curl->multi_cleanup(client->multi);
    client->curl->slist_free_all(client->headers);
    kt_buffer_free(&client->server);
    kt_buffer_free(&client->body);
    kt_buffer_free(&client->location);
    free(client->ca_file);
    free(client);
}
