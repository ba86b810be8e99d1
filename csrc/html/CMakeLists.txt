ws_library(ws_html SOURCES chart.cpp document.cpp PUBLIC ws_text ICU::uc PRIVATE fmt::fmt)
