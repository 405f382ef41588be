#include "tools/agent/avro_client.h"

#include "base/config.h"
#include "base/error.h"
#include "net/listener.h"
#include "tools/agent/avro_input.h"
#include "tools/agent/flags.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"

#include <stdlib.h>

typedef struct {
    const char *host;
    int64_t port;
    const char *rpc_props;
    const char *filename;
    const char *dirname;
    const char *header_file;
    const char *conf_dir;
    kt_strings definitions;
} client_flags;

#define TEXT(member, value)                                                                        \
    .type = KT_OPTION_TEXT, .value_name = (value), .offset = offsetof(client_flags, member)

static const kt_option where[] = {
    {.name = "host", .aliases = {"H"}, TEXT(host, "HOST"), .help = "The avro source's host."},
    {.name = "port",
     .aliases = {"p"},
     .type = KT_OPTION_INT,
     .value_name = "PORT",
     .min = 1,
     .max = 65535,
     .offset = offsetof(client_flags, port),
     .help = "Its port."},
    {.name = "rpcProps",
     .aliases = {"P"},
     TEXT(rpc_props, "FILE"),
     .help = "Flume's client properties: hosts, hosts.NAME, client.type (default_failover or "
             "default_loadbalance), batch-size, compression-type, ssl and others. --host and "
             "--port replace its hosts."},
    {.name = "define",
     .aliases = {"D"},
     .type = KT_OPTION_LIST,
     .value_name = "NAME=VALUE",
     .offset = offsetof(client_flags, definitions),
     .help = "For ssl: javax.net.ssl.trustStore and the like. Java's -DNAME=VALUE works too."},
    {0},
};

static const kt_option what[] = {
    {.name = "filename",
     .aliases = {"F"},
     TEXT(filename, "FILE"),
     .help = "The file to send, in place of standard input."},
    {.name = "dirname",
     TEXT(dirname, "DIR"),
     .help = "Send each file of this folder, oldest first, and rename it to NAME.COMPLETED."},
    {.name = "headerFile",
     .aliases = {"R"},
     TEXT(header_file, "FILE"),
     .help = "A properties file with the headers for every event."},
    {.name = "conf",
     .aliases = {"c"},
     TEXT(conf_dir, "DIR"),
     .help = "Accepted from flume-ng, without effect."},
    {0},
};

static const kt_option_group groups[] = {{"Where to", where, 0}, {"What", what, 0}, {0}};

static const kt_example examples[] = {
    {"Send a file", "kt-agent avro-client -H localhost -p 41414 -F app.log"},
    {"Follow one, to several hosts", "tail -F app.log | kt-agent avro-client -P hosts.properties"},
    {0},
};

const kt_command kt_avro_client_command = {
    .name = "kt-agent avro-client",
    .purpose = "send lines to an avro source",
    .usage = "{-H HOST -p PORT | -P FILE} [OPTION]...",
    .summary = "Sends each line as an event to an avro source, Flume's or kt-agent's. It exits 0 "
               "once every line is acknowledged.",
    .groups = groups,
    .examples = examples,
};

static kt_status open_hosts(const client_flags *flags, kt_avro_hosts **hosts, kt_error *err)
{
    kt_config *properties = kt_config_new();
    if (!properties)
        return kt_fail_nomem(err);
    kt_messages_attach(properties);
    kt_status rc = flags->rpc_props ? kt_config_load(properties, flags->rpc_props, err) : KT_OK;
    if (rc == KT_OK && flags->host)
        rc = kt_config_set(properties, "hosts", "h1", err);
    if (rc == KT_OK && flags->host)
        rc = kt_config_set(properties, "hosts.h1",
                           kt_format_address(flags->host, (int32_t)flags->port).text, err);
    kt_definitions definitions = {flags->definitions.items, flags->definitions.count};
    if (rc == KT_OK)
        rc = kt_avro_hosts_open(properties, definitions, hosts, err);
    kt_config_free(properties);
    return rc;
}

/* The headers point into `file`. */
static kt_status load_headers(const char *path, kt_config *file, kt_event_header **headers,
                              size_t *count, kt_error *err)
{
    kt_status rc = kt_config_load(file, path, err);
    size_t capacity = 0;
    for (kt_config_entry entry; rc == KT_OK && kt_config_entry_at(file, *count, &entry); ++*count) {
        if (!kt_array_reserve((void *)headers, &capacity, *count + 1, sizeof **headers))
            return kt_fail_nomem(err);
        (*headers)[*count] = (kt_event_header){kt_span_of(entry.name), kt_span_of(entry.value)};
    }
    return rc;
}

static int send_all(const client_flags *flags, kt_avro_input *input)
{
    kt_error err;
    kt_status rc = flags->dirname ? kt_avro_send_folder(input, flags->dirname, &err)
                                  : kt_avro_send_file(input, flags->filename, &err);
    if (rc != KT_OK) {
        kt_say_error("%s\nlines acknowledged before that: %zu", err.message, input->sent);
        return KT_EXIT_FAILURE;
    }
    kt_say_debug("lines acknowledged: %zu", input->sent);
    return KT_EXIT_OK;
}

static int run(const client_flags *flags)
{
    if (!flags->host != (flags->port == KT_UNSET))
        return kt_usage_error("--host and --port go together");
    if (!flags->host && !flags->rpc_props)
        return kt_usage_error("give --host and --port, or --rpcProps");
    if (flags->filename && flags->dirname)
        return kt_usage_error("--filename and --dirname exclude each other");

    kt_error err;
    kt_avro_input input = {0};
    kt_event_header *headers = NULL;
    kt_config *header_file = kt_config_new();
    kt_status rc = header_file ? open_hosts(flags, &input.hosts, &err) : kt_fail_nomem(&err);
    if (rc == KT_OK && flags->header_file)
        rc = load_headers(flags->header_file, header_file, &headers, &input.model.header_count,
                          &err);
    input.model.headers = headers;
    int status = rc == KT_OK ? send_all(flags, &input) : kt_setup_failure(&err);
    free(headers);
    kt_config_free(header_file);
    kt_avro_hosts_close(input.hosts);
    return status;
}

int kt_avro_client_main(int argc, char **argv)
{
    client_flags flags = {0};
    int status = kt_flume_command_start(&kt_avro_client_command, argc, argv, &flags);
    if (status == KT_PROCEED)
        status = run(&flags);
    return kt_command_finish(&kt_avro_client_command, &flags, status);
}
