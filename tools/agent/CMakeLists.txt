kt_add_command(kt-agent
  SOURCES
    flags.c
    main.c
  USES kt_tools kt_agent)
kt_export_api(kt-agent)
