# A script: runs the list WORDS and keeps its output as the file OUTPUT, unless it fails.

if(SANITIZED)
  # The leak check cannot run under an emulator or a debugger, and older sanitizers cannot start
  # under the address randomisation of recent kernels. Containers may forbid turning that off.
  set(ENV{ASAN_OPTIONS} detect_leaks=0)
  set(fixed_addresses setarch --addr-no-randomize)
  execute_process(COMMAND ${fixed_addresses} true RESULT_VARIABLE status ERROR_QUIET)
  if(status EQUAL 0)
    list(PREPEND WORDS ${fixed_addresses})
  endif()
endif()

execute_process(COMMAND ${WORDS} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
file(WRITE ${OUTPUT} "${text}")
