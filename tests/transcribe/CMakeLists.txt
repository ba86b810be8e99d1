ws_test(transcription_test WHOLE
  SOURCES ctc_windows_test.cpp long_form_test.cpp recording_test.cpp segments_test.cpp sound_test.cpp words_test.cpp
  LIBRARIES ws_transcription ws_hub)

# The manual's example is compiled as it stands there, against the shared library alone.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${WS_ROOT}/docs/cpp.md")
file(READ "${WS_ROOT}/docs/cpp.md" manual)
string(REGEX MATCH "```cpp\n([^`]*)```" _ "${manual}")
file(CONFIGURE OUTPUT example.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(cpp_example "${CMAKE_CURRENT_BINARY_DIR}/example.cpp")
target_link_libraries(cpp_example PRIVATE ws_shared)
set_target_properties(cpp_example PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")

ws_test(transcriber_test WHOLE
  SOURCES jobs_test.cpp oracle_test.cpp speech_test.cpp wav2vec2_test.cpp
  LIBRARIES ws_transcribe ws_transcription ws_hub nlohmann_json::nlohmann_json)
target_compile_definitions(transcriber_test PRIVATE WS_EXAMPLE_PROGRAM="$<TARGET_FILE:cpp_example>")
add_dependencies(transcriber_test cpp_example)
