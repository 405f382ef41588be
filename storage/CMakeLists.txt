kt_add_component(storage
  SOURCES
    fs.c
    fs_system.c
    lock.c
    offset_map.c
    state_file.c
    storage.c
  USES kt_base kt_protocol)
