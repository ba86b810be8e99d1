ws_library(ws_output
  SOURCES atomic_file.cpp atomic_folder.cpp backlog.cpp cues.cpp json_writer.cpp plain_text.cpp subtitle_writer.cpp
          writer.cpp
  PUBLIC ws_public ws_scratch_file
  PRIVATE ws_text ICU::uc fmt::fmt nlohmann_json::nlohmann_json)
