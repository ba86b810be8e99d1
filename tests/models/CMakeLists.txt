ws_test(models_test SOURCES checkpoint_test.cpp stem_test.cpp torch_file_test.cpp LIBRARIES ws_engine nlohmann_json::nlohmann_json)
