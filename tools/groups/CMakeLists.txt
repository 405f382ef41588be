kt_add_component(groups_tool
  SOURCES
    delete.c
    describe.c
    describe_json.c
    describe_tables.c
    flags.c
    lag.c
    list.c
    request.c
    session.c
    table.c
  USES kt_tools kt_cluster)

kt_add_command(kt-groups SOURCES main.c USES kt_groups_tool)
