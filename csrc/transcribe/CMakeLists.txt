# One item's algorithm, for any engine.
ws_library(ws_transcription
  SOURCES anomalies.cpp context.cpp ctc_recognizer.cpp ctc_transcription.cpp excerpt.cpp fallback.cpp generation.cpp
          long_form.cpp mel_peak.cpp recording.cpp segments.cpp settings.cpp spectrum.cpp text.cpp token_frames.cpp
          transcription.cpp voice.cpp whisper_transcription.cpp words.cpp
  PUBLIC ws_public ws_audio ws_ctc ws_engine ws_text
  PRIVATE PkgConfig::FFmpeg ZLIB::ZLIB fmt::fmt)
set_source_files_properties(token_frames.cpp PROPERTIES COMPILE_OPTIONS -O3)  # to vectorise its loops

# The public API.
ws_library(ws_transcribe
  SOURCES audio.cpp evaluation.cpp runtime.cpp scheduler.cpp transcriber.cpp work.cpp
  PUBLIC ws_public
  PRIVATE ws_transcription ws_datasets ws_plan ws_resolve ws_terminal fmt::fmt)
