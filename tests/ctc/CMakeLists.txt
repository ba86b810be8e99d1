ws_test(ctc_test WHOLE
  SOURCES aligner_test.cpp decoding_test.cpp trellis_test.cpp
  LIBRARIES ws_ctc nlohmann_json::nlohmann_json)
