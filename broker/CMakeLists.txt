kt_add_component(broker
  SOURCES
    broker.c
    dispatch.c
    requests/api_versions.c
    server/connection.c
    server/exchange.c
    server/memory.c
    server/patrol.c
    server/receive.c
    server/send.c
    server/server.c
  USES kt_base kt_net kt_protocol)
