ws_test(server_test WHOLE
  SOURCES limits_test.cpp requests_test.cpp wav2vec2_test.cpp
  LIBRARIES ws_server ws_audio fmt::fmt nlohmann_json::nlohmann_json)
