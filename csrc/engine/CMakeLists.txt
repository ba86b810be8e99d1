ws_library(ws_engine
  SOURCES admission.cpp alignment.cpp audio_slots.cpp ctc_engine.cpp engine.cpp options.cpp ranking.cpp
          search_slots.cpp step_shapes.cpp
  PUBLIC ws_models)
