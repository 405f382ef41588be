# Run by cpack on the installed files: turns the layout of `cmake --install` into Debian's.

function(compress)
  foreach(file IN LISTS ARGN)
    execute_process(COMMAND gzip -9 --no-name --force ${file} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()

function(add_documents root package)
  set(folder ${root}/usr/share/doc/${package})
  file(COPY ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/copyright DESTINATION ${folder})
  set(ENV{LC_ALL} C)
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE ${folder}/changelog.Debian
    "kt (${CPACK_PACKAGE_VERSION}-${CPACK_DEBIAN_PACKAGE_RELEASE}) unstable; urgency=medium\n\n"
    "  * Build of kt ${CPACK_PACKAGE_VERSION}.\n\n"
    " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
  compress(${folder}/changelog.Debian)
endfunction()

function(add_lintian_overrides root component package)
  set(overrides ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${component}/lintian-overrides)
  if(EXISTS ${overrides})
    configure_file(${overrides} ${root}/usr/share/lintian/overrides/${package} COPYONLY)
  endif()
endfunction()

# cpack strips only programs and shared libraries.
function(strip_archives root)
  file(GLOB_RECURSE archives ${root}/*.a)
  execute_process(COMMAND ${CPACK_KT_STRIP} --strip-debug --enable-deterministic-archives ${archives}
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(arrange_commands root)
  set(share ${root}/usr/share)
  file(MAKE_DIRECTORY ${root}/etc)
  file(RENAME ${share}/doc/kt/examples ${root}/etc/kt)
  if(EXISTS ${share}/zsh) # a cross-build may have no manuals
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  endif()
  file(GLOB pages ${share}/man/man*/*)
  compress(${pages})
endfunction()

# Whatever the builder's umask is.
function(set_modes root)
  execute_process(COMMAND chmod -R u=rwX,go=rX ${root} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(staging ${CPACK_TEMPORARY_DIRECTORY})
arrange_commands(${staging}/commands)
strip_archives(${staging}/development)
foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  string(TOUPPER ${component} upper)
  set(package ${CPACK_DEBIAN_${upper}_PACKAGE_NAME})
  add_documents(${staging}/${component} ${package})
  add_lintian_overrides(${staging}/${component} ${component} ${package})
  set_modes(${staging}/${component})
endforeach()
# It is the place for passwords. systemd reads it as root.
file(CHMOD ${staging}/commands/etc/kt/agent.env PERMISSIONS OWNER_READ OWNER_WRITE)
