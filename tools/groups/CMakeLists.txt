kt_add_component(groups_tool
  SOURCES
    delete.c
    delete_offsets.c
    describe.c
    describe_json.c
    describe_tables.c
    flags.c
    lag.c
    list.c
    preview.c
    preview_output.c
    request.c
    reset.c
    reset_file.c
    reset_target.c
    scenario.c
    scenario_live.c
    session.c
    table.c
    topic_scope.c
    trend.c
    watch.c
    watch_log.c
    watch_screen.c
    watch_words.c
  USES kt_tools_admin kt_partitioner)

kt_add_command(kt-groups SOURCES main.c USES kt_groups_tool)
