include(${WS_ROOT}/tests/support/mock_hub.cmake)

ws_test(hub_test
  SOURCES dataset_test.cpp download_test.cpp model_test.cpp progress_test.cpp settings_test.cpp
  LIBRARIES ws_hub ws_terminal ws_mock_hub)

ws_test(resolve_test WHOLE
  SOURCES resolve_test.cpp
  LIBRARIES ws_resolve ws_hub ws_mock_hub ws_models ws_text nlohmann_json::nlohmann_json)
