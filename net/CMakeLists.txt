kt_add_component(net
  SOURCES
    http.c
    http_connection.c
    http_parser.c
    http_response.c
    listener.c
    peer_name.c
    tls.c
    workers.c
  USES kt_base kt_cluster kt_transport OpenSSL::SSL PkgConfig::libevent)
