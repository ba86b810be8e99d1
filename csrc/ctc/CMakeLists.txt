# From a CTC model's logits to timed words. It needs no model.
ws_library(ws_ctc
  SOURCES aligner.cpp alphabet.cpp greedy.cpp segmenter.cpp spelling.cpp splicer.cpp trellis.cpp
  PUBLIC ws_public
  PRIVATE ws_text ICU::uc fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(trellis.cpp PROPERTIES COMPILE_OPTIONS -O3)
