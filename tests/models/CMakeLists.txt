ws_test(models_test SOURCES checkpoint_test.cpp stem_test.cpp torch_file_test.cpp LIBRARIES ws_engine nlohmann_json::nlohmann_json)
ws_test(wav2vec2_test SOURCES wav2vec2_test.cpp LIBRARIES ws_engine nlohmann_json::nlohmann_json LABEL models_test)
