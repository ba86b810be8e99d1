ws_library(ws_doctor SOURCES doctor.cpp PUBLIC ws_kernels PRIVATE fmt::fmt)

# What `transcribe` does before it loads a model.
ws_library(ws_work_list
  SOURCES transcribe/assignment.cpp transcribe/command_line.cpp transcribe/help.cpp transcribe/manifest.cpp
          transcribe/option_table.cpp transcribe/output_names.cpp transcribe/settings.cpp transcribe/value.cpp
          transcribe/work_list.cpp
  PUBLIC ws_public
  PRIVATE ws_audio ws_config ws_rows ws_text fmt::fmt nlohmann_json::nlohmann_json)

ws_library(ws_serving_commands
  SOURCES serve.cpp tune.cpp
  PRIVATE ws_config ws_graphs ws_resolve ws_server ws_text ws_tune CLI11::CLI11 fmt::fmt)

add_executable(whisper_static align.cpp main.cpp transcribe/command.cpp transcribe/console.cpp transcribe/delivery.cpp)
target_link_libraries(whisper_static
  PRIVATE ws_doctor ws_output ws_rows ws_serving_commands ws_terminal ws_text ws_transcribe ws_work_list
          CLI11::CLI11 fmt::fmt)
target_compile_definitions(whisper_static PRIVATE WS_VERSION="${PROJECT_VERSION}")

target_sources(whisper_static PRIVATE convert.cpp)
target_link_libraries(whisper_static PRIVATE ws_convert ws_datasets ws_resolve)
