#include "agent/sinks/hdfs/location.h"

#include "agent/escapes.h"
#include "agent/sinks/hdfs/site.h"
#include "agent/sinks/hdfs/store.h"
#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HTTP_PORT = 9870, /* the name node's defaults since Hadoop 3 */
    HTTPS_PORT = 9871,
    MAX_ROOT_BYTES = 1024,
};

typedef struct {
    kt_span scheme, authority; /* either may be empty */
    const char *path;
} uri;

typedef struct {
    const kt_hdfs_conf *conf;
    kt_hdfs_location *out;
    kt_hadoop_site site;
    kt_buffer default_fs, nodes, name, value;
    bool secure;
} search;

static uri split_uri(const char *text)
{
    uri parts = {{text, 0}, {text, 0}, text};
    size_t len = 0;
    while (isalnum((unsigned char)text[len]))
        len++;
    if (len == 0 || text[len] != ':')
        return parts;
    parts.scheme.len = len;
    parts.path = text + len + 1;
    if (kt_starts_with(parts.path, "//")) {
        parts.authority = (kt_span){parts.path + 2, strcspn(parts.path + 2, "/")};
        parts.path = parts.authority.at + parts.authority.len;
    }
    return parts;
}

static kt_span host_of(kt_span authority)
{
    const char *colon = memrchr(authority.at, ':', authority.len);
    if (colon && authority.at[authority.len - 1] != ']')
        authority.len = (size_t)(colon - authority.at);
    return authority;
}

/* The value of `base`, `base.service` or `base.service.node`, until the next call; or NULL. */
static const char *setting(search *state, const char *base, kt_span service, kt_span node)
{
    kt_buffer_clear(&state->name);
    kt_buffer_clear(&state->value);
    kt_buffer_puts(&state->name, base);
    if (service.len > 0)
        kt_buffer_printf(&state->name, ".%.*s", KT_SPAN_ARGS(service));
    if (node.len > 0)
        kt_buffer_printf(&state->name, ".%.*s", KT_SPAN_ARGS(node));
    bool found = kt_hadoop_site_get(&state->site, kt_buffer_text(&state->name), &state->value);
    return found ? kt_buffer_text(&state->value) : NULL;
}

static bool setting_is(search *state, const char *name, const char *wanted)
{
    const char *value = setting(state, name, (kt_span){0}, (kt_span){0});
    return value && kt_span_is_nocase(kt_span_of(value), wanted);
}

static void add_address(search *state, kt_span host, kt_span port)
{
    kt_buffer *out = &state->out->addresses;
    kt_buffer_printf(out, "%s%s://%.*s", out->len ? "," : "", state->secure ? "https" : "http",
                     KT_SPAN_ARGS(host));
    if (port.len > 0)
        kt_buffer_append(out, port.at, port.len);
    else
        kt_buffer_printf(out, ":%d", state->secure ? HTTPS_PORT : HTTP_PORT);
}

/* With its colon; empty if there is none. */
static kt_span port_of(kt_span authority)
{
    size_t host_len = host_of(authority).len;
    return (kt_span){authority.at + host_len, authority.len - host_len};
}

static const char *web_address(search *state, kt_span service, kt_span node)
{
    const char *base = state->secure ? "dfs.namenode.https-address" : "dfs.namenode.http-address";
    return setting(state, base, service, node);
}

static bool is_wildcard(kt_span host)
{
    return host.len == 0 || kt_span_is(host, "0.0.0.0") || kt_span_is(host, "[::]");
}

/* A name node that listens everywhere, or on the default port, is at the host of its RPC. */
static void add_name_node(search *state, kt_span service, kt_span node)
{
    const char *rpc = setting(state, "dfs.namenode.rpc-address", service, node);
    char *rpc_host = rpc ? kt_span_dup(host_of(kt_span_of(rpc))) : NULL;
    const char *found = web_address(state, service, node);
    kt_span web = kt_span_of(found ? found : "");
    if (!is_wildcard(host_of(web)))
        add_address(state, host_of(web), port_of(web));
    else if (rpc_host)
        add_address(state, kt_span_of(rpc_host), port_of(web));
    free(rpc_host);
}

static bool add_name_service(search *state, kt_span service)
{
    const char *nodes = setting(state, "dfs.ha.namenodes", service, (kt_span){0});
    kt_buffer_puts(&state->nodes, nodes ? nodes : "");
    if (!nodes)
        add_name_node(state, service, (kt_span){0});
    for (kt_span node, rest = kt_span_of(kt_buffer_text(&state->nodes));
         kt_list_next(&rest, ',', &node);)
        add_name_node(state, service, node);
    return state->out->addresses.len > 0;
}

/* The port of an hdfs:// address is for RPC, and says nothing of the one for HTTP. */
static void add_rpc_host(search *state, kt_span host)
{
    const char *found = web_address(state, (kt_span){0}, (kt_span){0});
    kt_span web = kt_span_of(found ? found : "");
    if (found) {
        add_address(state, host, port_of(web));
        return;
    }
    add_address(state, host, web);
    kt_buffer_printf(&state->out->doubt,
                     "assuming that the name node serves WebHDFS at %s; if it does not (Hadoop 2 "
                     "uses port 50070), or this is a name service, set kt.webhdfs or "
                     "kt.hadoopConfDir",
                     kt_buffer_text(&state->out->addresses));
}

static kt_status find_name_nodes(search *state, uri where, kt_error *err)
{
    bool rpc = kt_span_is_nocase(where.scheme, "hdfs");
    state->secure = kt_span_is_nocase(where.scheme, "swebhdfs") ||
                    (rpc && setting_is(state, "dfs.http.policy", "HTTPS_ONLY"));
    if (!rpc && !state->secure && !kt_span_is_nocase(where.scheme, "webhdfs"))
        return kt_fail(err, KT_ECONFIG,
                       "%s:// is not supported; use hdfs://, webhdfs://, swebhdfs:// or file://",
                       kt_show(where.scheme).text);
    if (setting_is(state, "hadoop.security.authentication", "kerberos"))
        return kt_fail(err, KT_ECONFIG, "%s asks for Kerberos, which is not supported",
                       kt_buffer_text(&state->site.folder));
    if (memchr(where.authority.at, '%', where.authority.len))
        return kt_fail(err, KT_ECONFIG, "escapes cannot choose the name node");
    kt_buffer *addresses = &state->out->addresses;
    if (state->conf->webhdfs) {
        kt_buffer_puts(addresses, state->conf->webhdfs);
        if (state->secure && strcasestr(state->conf->webhdfs, "http://"))
            return kt_fail(err, KT_ECONFIG,
                           "the cluster is to be reached by TLS, so kt.webhdfs "
                           "must have https:// addresses");
    } else if (where.authority.len == 0) {
        return kt_fail(err, KT_ECONFIG,
                       "it names no host, and no fs.defaultFS does; set kt.webhdfs or "
                       "kt.hadoopConfDir");
    } else if (!add_name_service(state, host_of(where.authority))) {
        if (rpc)
            add_rpc_host(state, host_of(where.authority));
        else
            add_address(state, host_of(where.authority), port_of(where.authority));
    }
    return kt_webhdfs_check_addresses(kt_buffer_text(addresses), err);
}

/* Fills in what the path leaves to fs.defaultFS, as Hadoop does. */
static uri with_defaults(search *state, uri where)
{
    if (!kt_hadoop_site_get(&state->site, "fs.defaultFS", &state->default_fs))
        kt_hadoop_site_get(&state->site, "fs.default.name", &state->default_fs);
    uri fallback = split_uri(kt_buffer_text(&state->default_fs));
    bool local = fallback.scheme.len == 0 || kt_span_is_nocase(fallback.scheme, "file");
    if (where.scheme.len == 0 && !local)
        where.scheme = fallback.scheme;
    else if (where.scheme.len == 0 && state->conf->webhdfs)
        where.scheme = kt_span_of("hdfs");
    if (where.authority.len == 0 && where.scheme.len == fallback.scheme.len &&
        strncasecmp(where.scheme.at, fallback.scheme.at, where.scheme.len) == 0)
        where.authority = fallback.authority;
    return where;
}

static kt_status find_store(search *state, uri where, kt_error *err)
{
    if (kt_span_is_nocase(where.scheme, "file")) {
        if (where.authority.len == 0 || kt_span_is_nocase(where.authority, "localhost"))
            return KT_OK;
        return kt_fail(err, KT_ECONFIG, "a local path starts with file:/// and names no host");
    }
    kt_status rc = kt_hadoop_site_load(&state->site, state->conf->hadoop_conf, err);
    if (rc != KT_OK)
        return rc;
    where = with_defaults(state, where);
    if (where.scheme.len > 0)
        return find_name_nodes(state, where, err);
    if (state->site.folder.len == 0)
        kt_buffer_puts(&state->out->doubt,
                       "with no scheme and no Hadoop configuration this is a folder of this "
                       "machine; start it with file:// if that is meant, or set kt.hadoopConfDir "
                       "or kt.webhdfs");
    return KT_OK;
}

/* A relative path starts at the working folder, which in HDFS is the user's home. */
static kt_status add_working_folder(const kt_hdfs_conf *conf, bool remote, kt_buffer *root,
                                    kt_error *err)
{
    char here[PATH_MAX];
    if (!remote && !getcwd(here, sizeof here))
        return kt_fail_errno(err, errno, "cannot find the working folder");
    if (!remote) {
        kt_buffer_puts(root, strcmp(here, "/") == 0 ? "" : here);
        return KT_OK;
    }
    const char *user = conf->proxy_user ? conf->proxy_user
                       : conf->user     ? conf->user
                                        : getenv("HADOOP_USER_NAME");
    const struct passwd *own = user && *user ? NULL : getpwuid(geteuid());
    if (!own && (!user || !*user))
        return kt_fail(err, KT_ECONFIG, "a relative path needs kt.user");
    kt_buffer_printf(root, "/user/%s", own ? own->pw_name : user);
    return KT_OK;
}

/* Hadoop resolves "." and ".." in the text, whatever links there are. */
static void add_folders(kt_span rest, kt_buffer *root)
{
    while (rest.len > 0) {
        const char *slash = memchr(rest.at, '/', rest.len);
        kt_span name = {rest.at, slash ? (size_t)(slash - rest.at) : rest.len};
        const char *parent = root->len ? memrchr(root->data, '/', root->len) : NULL;
        if (kt_span_is(name, ".."))
            root->len = parent ? (size_t)(parent - root->data) : 0;
        else if (name.len > 0 && !kt_span_is(name, "."))
            kt_buffer_printf(root, "/%.*s", KT_SPAN_ARGS(name));
        size_t used = name.len + (slash != NULL);
        rest = (kt_span){rest.at + used, rest.len - used};
    }
    kt_buffer_putc(root, '/');
}

static kt_status split_path(const kt_hdfs_conf *conf, uri where, kt_hdfs_location *out,
                            kt_error *err)
{
    const char *path = where.path;
    size_t plain = kt_escapes_plain_len(path);
    while (path[plain] && plain > 0 && path[plain - 1] != '/')
        plain--;
    if (plain == 0 && kt_starts_with(path, "%{"))
        return kt_fail(err, KT_ECONFIG,
                       "a header cannot choose the whole path; start with the folder that it "
                       "must stay in, which may be /");
    bool relative = *path && *path != '/';
    kt_status rc = relative ? add_working_folder(conf, out->addresses.len, &out->root, err) : KT_OK;
    add_folders((kt_span){path, plain}, &out->root);
    kt_buffer_puts(&out->pattern, path + plain);
    if (out->root.len > MAX_ROOT_BYTES)
        return kt_fail(err, KT_ECONFIG, "it is longer than %d bytes", MAX_ROOT_BYTES);
    return rc;
}

kt_status kt_hdfs_locate(const kt_hdfs_conf *conf, kt_hdfs_location *out, kt_error *err)
{
    *out = (kt_hdfs_location){0};
    search state = {.conf = conf, .out = out};
    uri where = split_uri(conf->path);
    kt_status rc = find_store(&state, where, err);
    if (rc == KT_OK)
        rc = split_path(conf, where, out, err);
    kt_buffer *results[] = {&out->addresses, &out->root, &out->pattern, &out->doubt};
    for (size_t i = 0; i < KT_COUNT(results); i++) {
        kt_buffer_putc(results[i], '\0');
        results[i]->len -= !results[i]->failed;
        if (results[i]->failed)
            rc = kt_fail_nomem(err);
    }
    kt_buffer *scratch[] = {&state.default_fs, &state.nodes, &state.name, &state.value};
    for (size_t i = 0; i < KT_COUNT(scratch); i++) {
        if (scratch[i]->failed)
            rc = kt_fail_nomem(err);
        kt_buffer_free(scratch[i]);
    }
    kt_hadoop_site_free(&state.site);
    return rc;
}

void kt_hdfs_location_free(kt_hdfs_location *location)
{
    kt_buffer_free(&location->addresses);
    kt_buffer_free(&location->root);
    kt_buffer_free(&location->pattern);
    kt_buffer_free(&location->doubt);
}
