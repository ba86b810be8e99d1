# Collects what the build lacks, so that one line can name all of it.
set(WS_MISSING "")

# ws_need(what condition...)
macro(ws_need what)
  if(NOT (${ARGN}))
    list(APPEND WS_MISSING "${what}")
  endif()
endmacro()

# ws_need_package(what package [AT_LEAST version] [find_package's arguments])
macro(ws_need_package what package)
  cmake_parse_arguments(NEEDED "" "AT_LEAST" "" ${ARGN})
  find_package(${package} QUIET ${NEEDED_UNPARSED_ARGUMENTS})
  if(NEEDED_AT_LEAST)  # compared here, because some packages refuse to stand in for their older versions
    ws_need("${what} ${NEEDED_AT_LEAST}+" ${package}_FOUND AND NOT ${package}_VERSION VERSION_LESS NEEDED_AT_LEAST)
  else()
    ws_need("${what}" ${package}_FOUND)
  endif()
endmacro()

function(ws_stop_if_missing)
  if(NOT WS_MISSING)
    return()
  endif()
  list(JOIN WS_MISSING ", " missing)
  set(variant cpu)
  if(WS_CUDA)
    set(variant cuda)
  endif()
  # The leading space keeps CMake from wrapping the line.
  message(FATAL_ERROR " whisper-static needs: ${missing}. For all of it, run in a checkout `conda env create "
                      "-n whisper-static -f scripts/env/${variant}.yml && conda activate whisper-static`, then build afresh.")
endfunction()
