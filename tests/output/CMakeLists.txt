ws_test(output_test
  SOURCES atomic_file_test.cpp writer_test.cpp
  LIBRARIES ws_output nlohmann_json::nlohmann_json)
