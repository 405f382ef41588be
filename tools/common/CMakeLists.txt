# Links no Kafka client, so that the servers can use it too.
kt_add_component(tools
  SOURCES
    chart.c
    cluster_options.c
    command.c
    complete_bash.c
    complete_zsh.c
    duration.c
    help.c
    json.c
    man_page.c
    memory.c
    messages.c
    moment.c
    option_facts.c
    option_value.c
    options.c
    output.c
    service.c
    signals.c
    topic_pattern.c
  USES kt_base PkgConfig::jansson kt_regex)

kt_add_component(tools_admin SOURCES admin.c USES kt_tools kt_cluster)
