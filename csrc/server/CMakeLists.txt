set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html)
file(READ page.html page)
file(CONFIGURE OUTPUT page.cpp @ONLY CONTENT [[
#include "csrc/server/page.h"
const std::string_view ws::server::kPage = R"page(@page@)page";
]])

ws_library(ws_server
  SOURCES access.cpp connection.cpp form.cpp listener.cpp metrics.cpp replies.cpp request.cpp server.cpp ticket.cpp
          transcription_route.cpp "${CMAKE_CURRENT_BINARY_DIR}/page.cpp"
  PUBLIC ws_public
  PRIVATE ws_graphs ws_output ws_resolve ws_text ws_transcribe httplib::httplib OpenSSL::Crypto fmt::fmt
          nlohmann_json::nlohmann_json)
