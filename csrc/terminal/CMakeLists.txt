ws_library(ws_terminal SOURCES progress.cpp PRIVATE fmt::fmt indicators::indicators)
