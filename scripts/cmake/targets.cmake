# How every target of the project is declared.
get_filename_component(WS_ROOT "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")  # where dlopen finds the Parquet reader

option(WS_WERROR "Treat compiler warnings as errors" OFF)

add_library(ws_options INTERFACE)
target_include_directories(ws_options INTERFACE "${WS_ROOT}")
target_compile_definitions(ws_options INTERFACE WS_CUDA=$<BOOL:${WS_CUDA}> WS_FUSED_CPU=$<BOOL:${WS_FUSED_CPU}>)
target_compile_options(ws_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;$<$<BOOL:${WS_WERROR}>:-Werror>>")

# ws_library(name SOURCES ... [PUBLIC ...] [PRIVATE ...])
function(ws_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ws_options ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# ws_test(name SOURCES ... LIBRARIES ... [LABEL ...] [WHOLE]): a GoogleTest program whose tests ctest lists one by one.
# WHOLE runs them in one process instead, for suites whose many tests each take less time than loading LibTorch.
function(ws_test name)
  cmake_parse_arguments(ARG "WHOLE" "LABEL" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ws_options ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE WS_SOURCE_DIR="${WS_ROOT}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")
  if(NOT ARG_LABEL)
    set(ARG_LABEL ${name})
  endif()
  if(ARG_WHOLE)
    add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES LABELS ${ARG_LABEL})
  else()
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                         PROPERTIES LABELS ${ARG_LABEL})
  endif()
endfunction()
