kt_add_fuzzer(options USES kt_topics)
