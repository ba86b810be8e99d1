ws_library(ws_config SOURCES config.cpp PUBLIC nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
