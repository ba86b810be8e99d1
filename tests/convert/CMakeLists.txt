ws_test(convert_test SOURCES command_test.cpp folder_test.cpp int8_matrix_test.cpp
        LIBRARIES ws_audio ws_convert ws_hub ws_output ws_resolve fmt::fmt)
target_compile_definitions(convert_test PRIVATE WS_PROGRAM="$<TARGET_FILE:whisper_static>"
                                                WS_EVAL_PROGRAM="$<TARGET_FILE:whisper_static_eval>")
add_dependencies(convert_test whisper_static whisper_static_eval)
