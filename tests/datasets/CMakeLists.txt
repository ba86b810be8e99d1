include("${WS_ROOT}/tests/support/mock_hub.cmake")

ws_test(datasets_test
  SOURCES folder_test.cpp manifest_test.cpp named_test.cpp parquet_test.cpp table_test.cpp
  LIBRARIES ws_datasets ws_mock_hub Parquet::parquet_shared)
