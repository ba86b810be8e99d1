set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS demo/manifest.jsonl)  # it changes with the file list
file(GLOB demo_files demo/*.opus demo/manifest.jsonl)
add_custom_command(
  OUTPUT demo_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${demo_files}" -DOUTPUT=demo_files.cpp
          -P "${CMAKE_CURRENT_SOURCE_DIR}/embed_demo.cmake"
  DEPENDS embed_demo.cmake ${demo_files}
  COMMENT "Embedding the demo data set"
  VERBATIM)

ws_library(ws_rows
  SOURCES columns.cpp json_line.cpp lines.cpp media_files.cpp rows.cpp
  PUBLIC ws_public
  PRIVATE ws_audio ICU::uc fmt::fmt nlohmann_json::nlohmann_json)

add_library(ws_parquet MODULE parquet.cpp)
target_link_libraries(ws_parquet PRIVATE ws_rows Parquet::parquet_shared fmt::fmt)

ws_library(ws_datasets
  SOURCES dataset.cpp demo.cpp librispeech.cpp local.cpp loose_audio.cpp manifest.cpp named.cpp parquet_loader.cpp
          records.cpp splits.cpp table.cpp "${CMAKE_CURRENT_BINARY_DIR}/demo_files.cpp"
  PUBLIC ws_public
  PRIVATE ws_audio ws_hub ws_rows ICU::uc fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(ws_datasets ws_parquet)
set_source_files_properties(parquet_loader.cpp
  PROPERTIES COMPILE_DEFINITIONS WS_PARQUET_MODULE="$<TARGET_FILE_NAME:ws_parquet>")
