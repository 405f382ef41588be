kt_add_component(topics
  SOURCES
    assignment.c
    change.c
    flags.c
    offset_request.c
    offsets.c
    request.c
    selection.c
    session.c
    settle.c
    show.c
  USES kt_tools_admin)

kt_add_command(kt-topics SOURCES main.c USES kt_topics)
