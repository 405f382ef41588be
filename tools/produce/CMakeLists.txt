# From bytes to records, and the accounting of lines: all that can be tested without a cluster.
kt_add_component(produce_lines
  SOURCES
    block.c
    decoder.c
    dump_parser.c
    failed_file.c
    input.c
    line_reader.c
    text_parser.c
    window.c
  USES kt_tools kt_dump OpenSSL::Crypto PkgConfig::pcre2)

kt_add_command(kt-produce
  SOURCES
    feed.c
    main.c
    options.c
    sender.c
    summary.c
    watchdog.c
  USES kt_produce_lines kt_producer)
kt_export_api(kt-produce)
