# The search and what is made of its trials. It needs no model.
ws_library(ws_tune_search
  SOURCES plan.cpp report.cpp search.cpp
  PUBLIC nlohmann_json::nlohmann_json
  PRIVATE ws_html fmt::fmt)

ws_library(ws_tune
  SOURCES load.cpp tune.cpp
  PUBLIC ws_datasets ws_public ws_tune_search
  PRIVATE ws_child_process ws_config ws_kernels ws_output ws_terminal ws_transcribe fmt::fmt)
