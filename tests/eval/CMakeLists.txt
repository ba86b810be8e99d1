ws_test(eval_test SOURCES command_test.cpp gate_test.cpp oracle_test.cpp parts_test.cpp wav2vec2_test.cpp
        LIBRARIES ws_eval ws_hub ws_transcribe)
target_compile_definitions(eval_test PRIVATE WS_EVAL_PROGRAM="$<TARGET_FILE:whisper_static_eval>"
                                             WS_TEST_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
add_dependencies(eval_test whisper_static_eval)

ws_test(eval_results_test SOURCES results_test.cpp LIBRARIES ws_eval_results WHOLE)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME compare_commits_test COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/compare_commits_test.py")
  set_tests_properties(compare_commits_test PROPERTIES LABELS compare_commits_test)
endif()
