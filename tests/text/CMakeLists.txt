ws_test(text_test
  SOURCES error_rate_test.cpp languages_test.cpp normalizer_test.cpp oracle_test.cpp script_test.cpp
          tokenizer_test.cpp
  LIBRARIES ws_text ws_hub nlohmann_json::nlohmann_json rapidcheck)
