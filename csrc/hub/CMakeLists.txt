ws_library(ws_hub
  SOURCES cache.cpp dataset.cpp digest.cpp download.cpp file.cpp http.cpp model.cpp settings.cpp
  PRIVATE ws_terminal CURL::libcurl OpenSSL::Crypto fmt::fmt nlohmann_json::nlohmann_json)

# Apart from the rest, because it reads .pt files with LibTorch.
ws_library(ws_resolve
  SOURCES converted_manifest.cpp linked_folder.cpp resolve.cpp
  PRIVATE ws_hub ws_models fmt::fmt nlohmann_json::nlohmann_json)
