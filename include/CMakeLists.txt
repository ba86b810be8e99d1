add_library(ws_public INTERFACE)
target_include_directories(ws_public INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
