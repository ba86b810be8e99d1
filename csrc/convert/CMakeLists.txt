ws_library(ws_manifest SOURCES manifest.cpp PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

ws_library(ws_convert SOURCES convert.cpp weights.cpp PUBLIC ws_plan PRIVATE ws_manifest ws_output fmt::fmt)
