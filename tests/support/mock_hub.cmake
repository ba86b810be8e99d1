# ws_mock_hub is a library so that httplib.h, which is slow to compile, is compiled once.
include_guard(GLOBAL)

ws_library(ws_mock_hub
  SOURCES "${CMAKE_CURRENT_LIST_DIR}/mock_hub.cpp"
  PUBLIC GTest::gtest
  PRIVATE httplib::httplib OpenSSL::Crypto fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(ws_mock_hub PRIVATE WS_SOURCE_DIR="${WS_ROOT}")
target_compile_options(ws_mock_hub PRIVATE -O0)
