# What is made of measured figures. It needs no model.
ws_library(ws_eval_results
  SOURCES clip_score.cpp comparison.cpp edits.cpp gate.cpp page.cpp stored_run.cpp summary.cpp table.cpp
  PUBLIC ws_datasets ws_html ws_statistics ws_text nlohmann_json::nlohmann_json fmt::fmt
  PRIVATE ICU::uc ZLIB::ZLIB)

ws_library(ws_eval
  SOURCES ctc_loss.cpp evaluate.cpp job.cpp long_clip.cpp loss.cpp measurement.cpp options.cpp report.cpp sweeps.cpp
          transcripts.cpp
  PUBLIC ws_child_process ws_eval_results ws_engine ws_plan ws_transcription
  PRIVATE ws_resolve ws_terminal)

add_executable(whisper_static_eval ../cli/eval_main.cpp)
target_link_libraries(whisper_static_eval PRIVATE ws_config ws_eval CLI11::CLI11)
