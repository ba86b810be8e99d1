ws_library(ws_plan
  SOURCES balance.cpp
          cache.cpp calibration.cpp checked_plan.cpp harm.cpp judge.cpp load.cpp probe.cpp sinks.cpp speech.cpp
          converted_plan.cpp ctc_probe.cpp tensor_file.cpp watcher.cpp
  PUBLIC ws_engine nlohmann_json::nlohmann_json
  PRIVATE ws_audio ws_datasets ws_output ws_terminal fmt::fmt)
