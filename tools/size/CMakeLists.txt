kt_add_component(size
  SOURCES
    account.c
    curve.c
    existing_topic.c
    findings.c
    flags.c
    key_sample.c
    load_watch.c
    plan.c
    print_json.c
    print_text.c
    report.c
    report_charts.c
    request.c
    round.c
    scratch.c
    skew.c
    trial.c
    units.c
  USES kt_measure kt_produce_lines kt_partitioner kt_tools_admin m)

kt_add_command(kt-size SOURCES main.c USES kt_size)
kt_export_api(kt-size)
