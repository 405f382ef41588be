kt_add_command(kt-broker
  SOURCES
    daemon.c
    log_file.c
    main.c
    stop.c
  USES kt_tools kt_broker)
