/*
 * HDFS through its REST interface.
 *
 * A write is two requests: the name node redirects to a data node, which answers once it has closed
 * the file. So nothing is open between calls, and there is nothing to sync. A write that failed may
 * have left any start of its bytes, so it is never repeated here; all else can be.
 */
#include "agent/sinks/hdfs/http_client.h"
#include "agent/sinks/hdfs/store.h"
#include "base/clock.h"
#include "base/error.h"

#include <jansson.h>

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

enum {
    MOST_NAME_NODES = 16,
    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_REDIRECT = 307,
    HTTP_UNAUTHORIZED = 401,
    HTTP_NOT_FOUND = 404,
};

typedef struct {
    kt_hdfs_store base;
    kt_http_client *client;
    char *addresses;
    kt_span name_nodes[MOST_NAME_NODES]; /* in `addresses` */
    size_t name_node_count;
    size_t active;
    kt_buffer identity; /* ends every query */
    int64_t replication;
    int64_t timeout_ms;

    /* Of the call in hand. */
    int64_t deadline;
    kt_buffer query;
    kt_buffer url;
    kt_http_answer answer;
    json_t *json; /* the answer's body, or NULL */
} webhdfs;

static void put_escaped(kt_buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr(LETTERS_AND_DIGITS "-._~/", *text))
            kt_buffer_putc(out, *text);
        else
            kt_buffer_printf(out, "%%%02X", (unsigned char)*text);
    }
}

static webhdfs *begin(kt_hdfs_store *store)
{
    webhdfs *hdfs = (webhdfs *)store;
    hdfs->deadline = hdfs->timeout_ms > 0 ? kt_deadline(hdfs->timeout_ms) : KT_NEVER;
    return hdfs;
}

/* The caller may add parameters. */
static kt_buffer *start_query(webhdfs *hdfs, const char *path, const char *operation)
{
    kt_buffer_clear(&hdfs->query);
    put_escaped(&hdfs->query, path);
    kt_buffer_printf(&hdfs->query, "?op=%s%s", operation, kt_buffer_text(&hdfs->identity));
    return &hdfs->query;
}

static kt_status send_to_url(webhdfs *hdfs, const char *method, kt_span body, int64_t deadline,
                             kt_error *err)
{
    kt_http_call call = {method, kt_buffer_text(&hdfs->url), body, deadline};
    json_decref(hdfs->json);
    hdfs->json = NULL;
    if (hdfs->url.failed || hdfs->query.failed)
        return kt_fail_nomem(err);
    kt_status rc = kt_http_client_call(hdfs->client, &call, &hdfs->answer, err);
    if (rc == KT_OK)
        hdfs->json = json_loadb(hdfs->answer.body.at, hdfs->answer.body.len, 0, NULL);
    return rc;
}

/* "" when the answer is no exception. */
static const char *exception_part(const webhdfs *hdfs, const char *name)
{
    const json_t *exception = json_object_get(hdfs->json, "RemoteException");
    const char *text = json_string_value(json_object_get(exception, name));
    return text ? text : "";
}

static bool threw(const webhdfs *hdfs, const char *exception)
{
    return strcmp(exception_part(hdfs, "exception"), exception) == 0;
}

static kt_status refusal(const webhdfs *hdfs, kt_error *err)
{
    const char *message = exception_part(hdfs, "message");
    kt_span first_line = {message, strcspn(message, "\n")}; /* a stack trace may follow */
    kt_status code = threw(hdfs, "FileNotFoundException") ? KT_ENOTFOUND : KT_EIO;
    if (!threw(hdfs, ""))
        return kt_fail(err, code, "%s: %s", KT_SHOW(exception_part(hdfs, "exception")),
                       kt_show(first_line).text);
    if (hdfs->answer.status == HTTP_UNAUTHORIZED)
        return kt_fail(err, KT_EAUTH, "the server wants a login, and Kerberos is not supported");
    return kt_fail(err, KT_EIO, "the answer, with HTTP status %ld, is not one of WebHDFS's",
                   hdfs->answer.status);
}

/* Sends the query to each name node in turn, until one is neither down nor standing by. */
static kt_status ask(webhdfs *hdfs, const char *method, kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t left = hdfs->name_node_count; left > 0; left--) {
        kt_buffer_clear(&hdfs->url);
        kt_buffer_printf(&hdfs->url, "%.*s/webhdfs/v1%s",
                         KT_SPAN_ARGS(hdfs->name_nodes[hdfs->active]),
                         kt_buffer_text(&hdfs->query));
        /* A silent one leaves time for the others. */
        int64_t now = kt_now_ms();
        int64_t deadline = now + (hdfs->deadline - now) / (int64_t)left;
        rc = send_to_url(hdfs, method, (kt_span){0}, deadline, err);
        if (rc == KT_OK && !threw(hdfs, "StandbyException"))
            return KT_OK;
        if (rc == KT_OK)
            rc = refusal(hdfs, err);
        hdfs->active = (hdfs->active + 1) % hdfs->name_node_count;
    }
    return rc;
}

static bool is_https(const char *url)
{
    return strncasecmp(url, "https:", 6) == 0;
}

static kt_status write_bytes(webhdfs *hdfs, const char *method, kt_span bytes, long success,
                             kt_error *err)
{
    kt_status rc = ask(hdfs, method, err);
    if (rc != KT_OK)
        return rc;
    const char *data_node = hdfs->answer.location;
    if (hdfs->answer.status != HTTP_REDIRECT || !data_node)
        return refusal(hdfs, err);
    if (is_https(kt_buffer_text(&hdfs->url)) && !is_https(data_node))
        return kt_fail(err, KT_EDENIED, "the name node redirects from https to an open connection");
    kt_buffer_clear(&hdfs->url);
    kt_buffer_puts(&hdfs->url, data_node);
    rc = send_to_url(hdfs, method, bytes, hdfs->deadline, err);
    return rc == KT_OK && hdfs->answer.status != success ? refusal(hdfs, err) : rc;
}

/* A file is no more than its path. */
static kt_status webhdfs_create(kt_hdfs_store *store, const char *path, kt_span bytes,
                                kt_hdfs_file **out, kt_error *err)
{
    webhdfs *hdfs = begin(store);
    char *file = strdup(path);
    *out = NULL;
    if (!file)
        return kt_fail_nomem(err);
    kt_buffer *query = start_query(hdfs, path, "CREATE&overwrite=false");
    if (hdfs->replication > 0)
        kt_buffer_printf(query, "&replication=%" PRId64, hdfs->replication);
    kt_status rc = write_bytes(hdfs, "PUT", bytes, HTTP_CREATED, err);
    if (rc == KT_OK) {
        *out = (kt_hdfs_file *)file;
        return KT_OK;
    }
    free(file);
    if (threw(hdfs, "FileAlreadyExistsException") || threw(hdfs, "AlreadyBeingCreatedException"))
        return KT_OK;
    return kt_wrap(err, rc, "cannot create %s", KT_SHOW(path));
}

static kt_status webhdfs_append(kt_hdfs_store *store, kt_hdfs_file *file, kt_span bytes,
                                kt_error *err)
{
    webhdfs *hdfs = begin(store);
    const char *path = (const char *)file;
    start_query(hdfs, path, "APPEND");
    kt_status rc = write_bytes(hdfs, "POST", bytes, HTTP_OK, err);
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "cannot append to %s", KT_SHOW(path));
}

static kt_status webhdfs_sync(kt_hdfs_store *store, kt_hdfs_file *file, kt_error *err)
{
    (void)store, (void)file, (void)err;
    return KT_OK;
}

static void webhdfs_close(kt_hdfs_store *store, kt_hdfs_file *file)
{
    (void)store;
    free(file);
}

static kt_status webhdfs_cut(kt_hdfs_store *store, const char *path, int64_t size, kt_error *err)
{
    webhdfs *hdfs = begin(store);
    kt_buffer *query = start_query(hdfs, path, size > 0 ? "TRUNCATE" : "DELETE");
    if (size > 0)
        kt_buffer_printf(query, "&newlength=%" PRId64, size);
    kt_status rc = ask(hdfs, size > 0 ? "POST" : "DELETE", err);
    const json_t *done = json_object_get(hdfs->json, "boolean");
    if (rc == KT_OK && (hdfs->answer.status != HTTP_OK || !json_is_boolean(done)))
        rc = refusal(hdfs, err);
    else if (rc == KT_OK && size > 0 && json_is_false(done))
        rc = kt_fail(err, KT_ESTATE, "the data nodes have yet to shorten its last block");
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "cannot cut back %s", KT_SHOW(path));
}

/* HTTP_OK, HTTP_NOT_FOUND, or anything else when it is not known. */
static long presence(webhdfs *hdfs, const char *path)
{
    kt_error unused;
    start_query(hdfs, path, "GETFILESTATUS");
    return ask(hdfs, "GET", &unused) == KT_OK ? hdfs->answer.status : 0;
}

/* A gateway refuses with a bare `false`, and a rename that is already done is refused too. */
static kt_status explain_rename(webhdfs *hdfs, const char *from, const char *to, kt_error *err)
{
    kt_status rc = hdfs->answer.status == HTTP_OK ? kt_fail(err, KT_EIO, "HDFS gives no reason")
                                                  : refusal(hdfs, err);
    long old_name = presence(hdfs, from);
    long new_name = presence(hdfs, to);
    if (old_name == HTTP_NOT_FOUND && new_name == HTTP_OK)
        return KT_OK;
    if (old_name == HTTP_NOT_FOUND && new_name == HTTP_NOT_FOUND)
        return kt_fail(err, KT_ENOTFOUND, "it is gone");
    if (old_name == HTTP_OK && new_name == HTTP_OK)
        return kt_fail(err, KT_EEXIST, "%s exists", KT_SHOW(to));
    return rc == KT_ENOTFOUND ? KT_EIO : rc;
}

static kt_status webhdfs_rename(kt_hdfs_store *store, const char *from, const char *to,
                                kt_error *err)
{
    webhdfs *hdfs = begin(store);
    /* Given options, a name node says why it refuses, and does not move a file into a folder. */
    kt_buffer *query = start_query(hdfs, from, "RENAME&renameoptions=NONE");
    kt_buffer_puts(query, "&destination=");
    put_escaped(query, to);
    kt_status rc = ask(hdfs, "PUT", err);
    if (rc == KT_OK &&
        (hdfs->answer.status != HTTP_OK || json_is_false(json_object_get(hdfs->json, "boolean"))))
        rc = explain_rename(hdfs, from, to, err);
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "cannot rename %s", KT_SHOW(from));
}

static void webhdfs_free(kt_hdfs_store *store)
{
    webhdfs *hdfs = (webhdfs *)store;
    kt_http_client_close(hdfs->client);
    json_decref(hdfs->json);
    kt_buffer_free(&hdfs->identity);
    kt_buffer_free(&hdfs->query);
    kt_buffer_free(&hdfs->url);
    free(hdfs->addresses);
    free(hdfs);
}

static const kt_hdfs_store_ops ops = {
    .create = webhdfs_create,
    .append = webhdfs_append,
    .sync = webhdfs_sync,
    .close = webhdfs_close,
    .cut = webhdfs_cut,
    .rename = webhdfs_rename,
    .free = webhdfs_free,
};

/* `address` is part of a C string. */
static bool is_server(kt_span address)
{
    size_t scheme = is_https(address.at) ? strlen("https://") : strlen("http://");
    return address.len > scheme &&
           strncasecmp(address.at, is_https(address.at) ? "https://" : "http://", scheme) == 0 &&
           scheme + strspn(address.at + scheme, LETTERS_AND_DIGITS "-._:[]") == address.len;
}

static kt_status split_addresses(const char *text, kt_span *addresses, size_t *count, kt_error *err)
{
    kt_span rest = kt_span_of(text);
    kt_span address;
    for (*count = 0; kt_list_next(&rest, ',', &address); addresses[(*count)++] = address) {
        if (address.at[address.len - 1] == '/')
            address.len--;
        if (!is_server(address)) /* not shown, as it may hold a password */
            return kt_fail(err, KT_ECONFIG, "a name node's address must be like http://host:9870");
        if (*count == MOST_NAME_NODES)
            return kt_fail(err, KT_ECONFIG, "there are over %d name nodes", MOST_NAME_NODES);
    }
    return *count > 0 ? KT_OK : kt_fail(err, KT_ECONFIG, "no name node's address is given");
}

kt_status kt_webhdfs_check_addresses(const char *addresses, kt_error *err)
{
    kt_span each[MOST_NAME_NODES];
    size_t count;
    return split_addresses(addresses, each, &count, err);
}

static kt_status set_identity(webhdfs *hdfs, const kt_webhdfs_options *options, kt_error *err)
{
    const char *user = options->user ? options->user : getenv("HADOOP_USER_NAME");
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    if ((!user || !*user) && getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found) == 0)
        user = found ? found->pw_name : NULL;
    if (!user || !*user)
        return kt_fail(err, KT_ECONFIG, "the agent's user has no name; set HADOOP_USER_NAME");
    kt_buffer_puts(&hdfs->identity, "&user.name=");
    put_escaped(&hdfs->identity, user);
    if (options->proxy_user) {
        kt_buffer_puts(&hdfs->identity, "&doas=");
        put_escaped(&hdfs->identity, options->proxy_user);
    }
    kt_buffer_text(&hdfs->identity);
    return hdfs->identity.failed ? kt_fail_nomem(err) : KT_OK;
}

kt_status kt_webhdfs_open(const kt_webhdfs_options *options, kt_hdfs_store **out, kt_error *err)
{
    *out = NULL;
    webhdfs *hdfs = calloc(1, sizeof *hdfs);
    if (!hdfs)
        return kt_fail_nomem(err);
    hdfs->base.ops = &ops;
    hdfs->replication = options->replication;
    hdfs->timeout_ms = options->call_timeout_ms;
    hdfs->addresses = strdup(options->addresses);
    kt_status rc = hdfs->addresses ? set_identity(hdfs, options, err) : kt_fail_nomem(err);
    if (rc == KT_OK)
        rc = split_addresses(hdfs->addresses, hdfs->name_nodes, &hdfs->name_node_count, err);
    if (rc == KT_OK)
        rc = kt_http_client_open(options->ca_file, options->stop, &hdfs->client, err);
    if (rc == KT_OK)
        *out = &hdfs->base;
    else
        webhdfs_free(&hdfs->base);
    return rc;
}
