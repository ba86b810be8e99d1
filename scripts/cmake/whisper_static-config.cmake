include("${CMAKE_CURRENT_LIST_DIR}/whisper_static-targets.cmake")
