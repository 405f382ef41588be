kt_add_command(kt-perf
  SOURCES consume.c latency.c main.c produce.c shared.c
  USES kt_measure)
kt_export_api(kt-perf)
