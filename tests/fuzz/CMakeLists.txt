kt_add_fuzzer(options USES kt_topics)
kt_add_fuzzer(znodes USES kt_cluster)
kt_add_fuzzer(failure USES kt_cluster)
kt_add_fuzzer(produce_lines USES kt_produce_lines)
