ws_library(ws_statistics SOURCES statistics.cpp PUBLIC ws_text)
ws_library(ws_child_process SOURCES child_process.cpp PUBLIC nlohmann_json::nlohmann_json PRIVATE ws_torch fmt::fmt)
