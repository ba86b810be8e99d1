ws_library(ws_convert SOURCES convert.cpp weights.cpp PUBLIC ws_plan PRIVATE ws_output ws_resolve fmt::fmt)
