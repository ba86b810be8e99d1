ws_library(ws_models
  SOURCES family.cpp wav2vec2.cpp wav2vec2_config.cpp wav2vec2_encoder.cpp wav2vec2_stem.cpp
          alignment_cache.cpp checkpoint.cpp kv_cache.cpp mel_filters.cpp pickle.cpp safetensors.cpp token_ids.cpp torch_file.cpp
          thinning.cpp whisper.cpp whisper_config.cpp
          whisper_decoder.cpp whisper_encoder.cpp whisper_stem.cpp
          int8_matrix.cpp packer.cpp
  PUBLIC ws_kernels
  PRIVATE nlohmann_json::nlohmann_json)
