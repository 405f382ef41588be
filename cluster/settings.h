/*
 * A client's properties, checked and resolved by Java's rules, and their translation to librdkafka.
 * Nothing here touches the network. docs/properties.md describes every name.
 */
#pragma once

#include "base/log.h"

#include <librdkafka/rdkafka.h>

typedef enum {
    KT_ROLE_PRODUCER = 1 << 0,
    KT_ROLE_CONSUMER = 1 << 1,
    KT_ROLE_ADMIN = 1 << 2,
} kt_role;

typedef enum {
    KT_SECURITY_PLAINTEXT,
    KT_SECURITY_SSL,
    KT_SECURITY_SASL_PLAINTEXT,
    KT_SECURITY_SASL_SSL,
} kt_security_protocol;

typedef struct {
    kt_security_protocol protocol;
    const char *protocol_name; /* "SASL_SSL", as listeners spell it */
    bool tls;
    bool sasl;
    bool has_client_certificate;
    const char *sasl_mechanism; /* "PLAIN", "SCRAM-SHA-256", ...; NULL without SASL */
    const char *sasl_username;  /* NULL when the mechanism has none */
    const char *sasl_password;  /* likewise. Wiped when the settings are freed */
    bool allows_tls12;
    bool allows_tls13;
    char *tls13_suites; /* joined by colons; NULL for OpenSSL's own */
} kt_security_settings;

typedef struct {
    int64_t send_buffer_bytes;    /* 0 leaves it to the kernel */
    int64_t receive_buffer_bytes; /* likewise */
    int64_t setup_timeout_ms;
    int64_t max_idle_ms; /* 0 for never */
    int64_t reconnect_backoff_ms;
    int64_t reconnect_backoff_max_ms; /* at least reconnect_backoff_ms */
} kt_socket_settings;

typedef enum {
    KT_COMPRESSION_NONE,
    KT_COMPRESSION_GZIP,
    KT_COMPRESSION_SNAPPY,
    KT_COMPRESSION_LZ4,
    KT_COMPRESSION_ZSTD,
} kt_compression;

typedef enum {
    KT_ENGINE_LIBRDKAFKA,
    KT_ENGINE_DIRECT,
} kt_engine_choice;

typedef struct {
    kt_engine_choice engine;
    bool allow_auto_create_topics;
    int acks; /* -1, 0 or 1 */
    bool idempotent;
    kt_compression compression;
    int compression_level; /* of that codec; 0 when unset */
    int64_t retries;
    int64_t max_in_flight;
    int64_t linger_ms;
    int64_t batch_size;
    int64_t buffer_memory;
    int64_t max_block_ms;
    int64_t max_request_size;
    int64_t delivery_timeout_ms; /* at least linger_ms + request_timeout_ms, and positive */
    int64_t request_timeout_ms;
    int64_t retry_backoff_ms;
    int64_t metadata_max_age_ms;
    char *partitioner_class; /* NULL when unset or empty */
    bool partitioner_ignore_keys;
    char *interceptor_classes; /* comma-separated; NULL when unset or empty */
} kt_producer_settings;

typedef enum {
    KT_RESET_LATEST,
    KT_RESET_EARLIEST,
    KT_RESET_NONE,
} kt_offset_reset;

/* All of these reach librdkafka too; the consumer overrides there what it does itself. */
typedef struct {
    char *group_id; /* NULL when unset or empty */
    kt_offset_reset auto_offset_reset;
    bool enable_auto_commit;
    bool read_committed;
    bool allow_auto_create_topics;
    bool exclude_internal_topics;
    int64_t auto_commit_interval_ms;
    int64_t max_poll_interval_ms;
    int64_t max_poll_records;
    int64_t session_timeout_ms;
} kt_consumer_settings;

/* Immutable once resolved. It owns its strings, and does not refer to the config. */
typedef struct kt_settings {
    kt_role role;
    kt_logger logger;
    char *bootstrap_servers; /* "host:port,host:port"; NULL when unset or empty */
    char *zookeeper_connect; /* likewise. Having neither is for the caller to refuse */
    char *client_id;
    int64_t request_timeout_ms;
    int64_t default_api_timeout_ms;
    int64_t retry_backoff_ms;
    int64_t retry_backoff_max_ms;
    int64_t metadata_max_age_ms;
    kt_socket_settings socket;
    kt_security_settings security;
    kt_producer_settings producer; /* for KT_ROLE_PRODUCER */
    kt_consumer_settings consumer; /* for KT_ROLE_CONSUMER */

    /* For kt_settings_to_rdkafka; transport/ takes its keys and trust from here too. */
    kt_config *rdkafka; /* librdkafka's names and values, secrets among them */
    char *trusted_pem;  /* NULL for the system's authorities */
    int chain_fd;       /* -1, or an in-memory file that `rdkafka` names */
} kt_settings;

/*
 * KT_ECONFIG names the property, where it was set, and the remedy. Reads key and trust stores.
 * Properties for another role are ignored, so one file serves every client.
 */
kt_status kt_settings_resolve(const kt_config *config, kt_role role, kt_settings **out,
                              kt_error *err);
void kt_settings_free(kt_settings *settings);

/*
 * Unknown names may be for a partitioner or interceptor, so when there is one, resolving leaves
 * them alone. A producer calls this once those are configured, with the config that they were
 * given: an unread name close to a known one is an error, and any other a warning.
 */
kt_status kt_settings_check_unread(const kt_settings *settings, const kt_config *config,
                                   kt_error *err);

/*
 * A fresh conf, with bootstrap.servers if that is set, and no callbacks. The caller owns it,
 * and keeps the settings until rd_kafka_new has returned.
 */
kt_status kt_settings_to_rdkafka(const kt_settings *settings, rd_kafka_conf_t **out, kt_error *err);
