ws_test(tune_test WHOLE
  SOURCES config_test.cpp search_test.cpp
  LIBRARIES ws_config ws_tune_search ws_work_list)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME tune_command_test COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/command_test.py")
  set_tests_properties(tune_command_test PROPERTIES LABELS tune_test
    ENVIRONMENT "PYTHONPATH=${WS_ROOT}/scripts;WS_PROGRAMS=$<TARGET_FILE_DIR:whisper_static>")
endif()
