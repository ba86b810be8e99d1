ws_library(ws_scratch_file SOURCES scratch_file.cpp PRIVATE fmt::fmt)
