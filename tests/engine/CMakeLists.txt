ws_test(run_ahead_test SOURCES run_ahead_test.cpp LIBRARIES ws_engine)
if(NOT WS_CORE_ONLY)  # these need the fused CPU kernels
  ws_test(engine_test SOURCES engine_test.cpp oracle_test.cpp search_test.cpp
          LIBRARIES ws_engine ws_audio ws_hub nlohmann_json::nlohmann_json)
  ws_test(ctc_engine_test SOURCES ctc_engine_test.cpp LIBRARIES ws_engine ws_audio ws_hub nlohmann_json::nlohmann_json)
  ws_test(allocation_test SOURCES allocation_test.cpp LIBRARIES ws_engine LABEL engine_test)
endif()
