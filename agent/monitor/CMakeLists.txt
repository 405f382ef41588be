set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html)
file(READ page.html page_hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," page_bytes "${page_hex}")
configure_file(page.c.in page.c @ONLY)

kt_add_component(monitor
  SOURCES
    counter_names.c
    flume_json.c
    health.c
    monitor.c
    parts.c
    prometheus.c
    settings.c
    status_json.c
    ${CMAKE_CURRENT_BINARY_DIR}/page.c
  USES kt_agent)
