# Man pages and completions. Each command prints its own, so they need commands that run here.

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No man pages or completions: they need CMAKE_CROSSCOMPILING_EMULATOR")
  return()
endif()

# Keeps what `command ARGN` prints as share/<file>, and installs that as <destination>/<its name>.
function(kt_add_manual_file file destination command)
  set(output ${PROJECT_BINARY_DIR}/share/${file})
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Capture.cmake)
  set(words ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${command}> ${ARGN})
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DWORDS=${words}" -DOUTPUT=${output} -DSANITIZED=${KT_SANITIZE}
      -P ${script}
    DEPENDS ${command} ${script}
    VERBATIM)
  target_sources(manuals PRIVATE ${output})
  install(FILES ${output} DESTINATION ${destination} COMPONENT commands)
endfunction()

# Further arguments are the command's subcommands, each of which has a page.
function(kt_add_manuals command)
  set(man ${CMAKE_INSTALL_MANDIR}/man1)
  set(bash bash-completion/completions)
  set(zsh zsh/site-functions)
  kt_add_manual_file(man/man1/${command}.1 ${man} ${command} --generate=man)
  foreach(word ${ARGN})
    kt_add_manual_file(man/man1/${command}-${word}.1 ${man} ${command} ${word} --generate=man)
  endforeach()
  kt_add_manual_file(${bash}/${command} ${CMAKE_INSTALL_DATADIR}/${bash} ${command} --generate=bash)
  kt_add_manual_file(${zsh}/_${command} ${CMAKE_INSTALL_DATADIR}/${zsh} ${command} --generate=zsh)
endfunction()

add_custom_target(manuals ALL)
kt_add_manuals(kt-agent avro-client)
kt_add_manuals(kt-broker)
kt_add_manuals(kt-consume)
kt_add_manuals(kt-groups)
kt_add_manuals(kt-perf produce consume latency)
kt_add_manuals(kt-produce)
kt_add_manuals(kt-size)
kt_add_manuals(kt-topics)
