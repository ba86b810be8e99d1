pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-i18n icu-uc)
pkg_check_modules(SENTENCEPIECE REQUIRED IMPORTED_TARGET sentencepiece protobuf-lite)

ws_library(ws_text
  SOURCES
    bootstrap.cpp
    byte_pair_encoder.cpp
    english_numbers.cpp
    english_rules.cpp
    error_rate.cpp
    languages.cpp
    normalizer.cpp
    number_words.cpp
    script.cpp
    spoken_number.cpp
    tokenizer.cpp
    unicode.cpp
    vocabulary.cpp
  PRIVATE PkgConfig::ICU PkgConfig::SENTENCEPIECE fmt::fmt nlohmann_json::nlohmann_json)
