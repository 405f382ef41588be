kt_add_command(kt-agent
  SOURCES
    avro_client.c
    avro_hosts.c
    avro_input.c
    check.c
    check_advice.c
    check_dot.c
    check_facts.c
    check_json.c
    check_routes.c
    check_text.c
    conf_files.c
    flags.c
    main.c
    reloading.c
  USES kt_tools kt_monitor kt_agent)
kt_export_api(kt-agent)
