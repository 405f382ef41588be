kt_add_component(transport
  SOURCES
    connection.c
    connection_frames.c
    dialer.c
    fault.c
    greeting.c
    greeting_login.c
    inbox.c
    scram.c
    socket.c
    tls.c
    tls_context.c
  USES kt_cluster kt_protocol kt_base OpenSSL::SSL)
