# libwhisper_static.so: the public API, and no other symbol that could clash with a program's own.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_library(ws_shared SHARED version.cpp)
target_compile_definitions(ws_shared PRIVATE WS_VERSION="${PROJECT_VERSION}")
target_link_libraries(ws_shared
  PUBLIC "$<BUILD_INTERFACE:ws_public>"
  PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,ws_transcribe>")
target_link_options(ws_shared PRIVATE "LINKER:--version-script=${exports},--no-undefined")
set_target_properties(ws_shared PROPERTIES OUTPUT_NAME whisper_static LINK_DEPENDS "${exports}")
