ws_library(ws_audio
  SOURCES byte_source.cpp decode.cpp frame_decoder.cpp mixer.cpp reader.cpp resampler.cpp spool.cpp
  PUBLIC ws_scratch_file
  PRIVATE PkgConfig::FFmpeg fmt::fmt)
