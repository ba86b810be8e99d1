ws_test(work_list_test
  SOURCES command_line_test.cpp work_list_test.cpp
  LIBRARIES ws_work_list)

ws_test(cli_test
  SOURCES doctor_test.cpp transcribe_test.cpp wav2vec2_test.cpp
  LIBRARIES ws_doctor ws_audio fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE WS_PROGRAM="$<TARGET_FILE:whisper_static>")
add_dependencies(cli_test whisper_static)
