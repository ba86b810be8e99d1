ws_test(audio_test
  SOURCES channels_test.cpp decode_test.cpp errors_test.cpp reader_test.cpp spool_test.cpp
  LIBRARIES ws_audio PkgConfig::FFmpeg)
