kt_add_component(broker
  SOURCES
    broker.c
    data_folder.c
    dispatch.c
    random_id.c
    registration.c
    requests/alter_configs.c
    requests/api_versions.c
    requests/create_partitions.c
    requests/create_topics.c
    requests/delete_topics.c
    requests/describe_cluster.c
    requests/describe_configs.c
    requests/describe_log_dirs.c
    requests/incremental_alter_configs.c
    requests/metadata.c
    server/connection.c
    server/exchange.c
    server/memory.c
    server/patrol.c
    server/receive.c
    server/send.c
    server/server.c
    settings.c
    settings/kafka_names.c
    settings/listeners.c
    settings/review.c
    topics/alter.c
    topics/catalog.c
    topics/catalog_file.c
    topics/changes.c
    topics/checks.c
    topics/config_views.c
    topics/topic_configs.c
    topics/topic_props.c
  USES kt_base kt_net kt_protocol kt_cluster kt_storage)

# Only ZooKeeper is wanted of cluster/; loading librdkafka would cost start-up time and memory.
target_link_options(kt_broker INTERFACE LINKER:--as-needed)
