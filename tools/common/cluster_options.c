#include "tools/common/cluster_options.h"

#include "base/error.h"
#include "tools/common/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BROKERS "bootstrap.servers"
#define OLD_BROKERS "metadata.broker.list"
#define ZOOKEEPER "zookeeper.connect"

const kt_option kt_cluster_option_table[] = {
    {.name = "bootstrap-server",
     .type = KT_OPTION_TEXT,
     .offset = offsetof(kt_cluster_options, bootstrap_server),
     .value_name = "HOST:PORT,...",
     .help = "Brokers to start from. Default: $KT_BOOTSTRAP_SERVER, else localhost:9092."},
    {.name = "broker-list",
     .type = KT_OPTION_TEXT,
     .offset = offsetof(kt_cluster_options, broker_list),
     .value_name = "HOST:PORT,...",
     .help = "The older name of --bootstrap-server."},
    {.name = "zookeeper",
     .type = KT_OPTION_TEXT,
     .offset = offsetof(kt_cluster_options, zookeeper),
     .value_name = "HOST:PORT[/CHROOT]",
     .help = "Find the brokers in ZooKeeper."},
    {.name = "command-config",
     .aliases = {"producer.config", "consumer.config"},
     .type = KT_OPTION_TEXT,
     .offset = offsetof(kt_cluster_options, config_file),
     .value_name = "FILE",
     .help = "Client properties, as for Kafka's Java clients."},
    {.name = "command-property",
     .aliases = {"producer-property", "consumer-property"},
     .type = KT_OPTION_PAIRS,
     .offset = offsetof(kt_cluster_options, properties),
     .help = "A client property, overriding the file."},
    {0},
};

kt_status kt_config_set_pairs(kt_config *config, const kt_pairs *pairs, kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < pairs->count; i++) {
        const kt_pair *pair = &pairs->items[i];
        char origin[64];
        (void)snprintf(origin, sizeof origin, "--%s", pair->flag ? pair->flag : "");
        rc = kt_config_set_from(config, pair->name, pair->value, pair->flag ? origin : NULL, err);
    }
    return rc;
}

/* Sets `name`, and removes every other way of naming the cluster. */
static kt_status set_address(kt_config *config, const char *name, const char *address,
                             kt_error *err)
{
    static const char *const names[] = {BROKERS, OLD_BROKERS, ZOOKEEPER};
    char *copy = strdup(address); /* it may be the config's own */
    kt_status rc = copy ? KT_OK : kt_fail_nomem(err);
    for (size_t i = 0; rc == KT_OK && i < KT_COUNT(names); i++)
        rc = kt_config_set(config, names[i], strcmp(names[i], name) == 0 ? copy : NULL, err);
    free(copy);
    return rc;
}

static kt_status choose_cluster(const kt_cluster_options *options, kt_config *config, kt_error *err)
{
    const char *from_environment = getenv("KT_BOOTSTRAP_SERVER");
    const struct {
        const char *origin, *property, *address;
    } sources[] = {
        {"--bootstrap-server", BROKERS, options->bootstrap_server},
        {"--broker-list", BROKERS, options->broker_list},
        {"--zookeeper", ZOOKEEPER, options->zookeeper},
        {BROKERS, BROKERS, kt_config_get(config, BROKERS)},
        {OLD_BROKERS, BROKERS, kt_config_get(config, OLD_BROKERS)},
        {ZOOKEEPER, ZOOKEEPER, kt_config_get(config, ZOOKEEPER)},
        {"$KT_BOOTSTRAP_SERVER", BROKERS,
         from_environment && *from_environment ? from_environment : NULL},
        {"the default", BROKERS, "localhost:9092"},
    };
    size_t i = 0;
    while (!sources[i].address)
        i++;
    /* An unset shell variable must not send the command to some other cluster. */
    if (!*sources[i].address)
        return kt_fail(err, KT_ECONFIG, "%s is empty; give it HOST:PORT", sources[i].origin);
    kt_say_debug("cluster %s, from %s", sources[i].address, sources[i].origin);
    return set_address(config, sources[i].property, sources[i].address, err);
}

kt_status kt_cluster_options_config(const kt_cluster_options *options, const kt_pairs *flags,
                                    kt_config **out, kt_error *err)
{
    *out = NULL;
    kt_config *config = kt_config_new();
    if (!config)
        return kt_fail_nomem(err);
    kt_messages_attach(config);

    kt_status rc = options->config_file ? kt_config_load(config, options->config_file, err) : KT_OK;
    if (rc == KT_OK)
        rc = kt_config_set_pairs(config, &options->properties, err);
    if (rc == KT_OK && flags)
        rc = kt_config_set_pairs(config, flags, err);
    if (rc == KT_OK)
        rc = kt_config_set_default(config, "client.id", kt_command_name(), err);
    if (rc == KT_OK)
        rc = choose_cluster(options, config, err);
    if (rc == KT_OK)
        *out = config;
    else
        kt_config_free(config);
    return rc;
}
