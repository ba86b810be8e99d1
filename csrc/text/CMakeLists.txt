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
  PRIVATE ICU::i18n ICU::uc PkgConfig::SENTENCEPIECE fmt::fmt nlohmann_json::nlohmann_json)
