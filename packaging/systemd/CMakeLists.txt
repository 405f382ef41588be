# kt-broker and kt-agent as services: their units, their users, and sample configurations.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME commands)

file(READ sandbox.conf sandbox)
string(STRIP "${sandbox}" sandbox)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sandbox.conf)

# systemd looks in lib/, whatever the folder for libraries is.
foreach(unit kt-broker.service kt-agent.service)
  configure_file(${unit}.in ${unit} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION lib/systemd/system)
endforeach()
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME kt.conf)

# Not into /etc, where installing again would overwrite the operator's edits.
install(FILES server.properties agent.conf agent.env DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
