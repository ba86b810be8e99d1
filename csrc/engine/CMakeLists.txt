ws_library(ws_engine SOURCES audio_slots.cpp engine.cpp options.cpp request.cpp step_shapes.cpp PUBLIC ws_models)
