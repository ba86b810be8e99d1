#include <whisper_static/transcriber.h>

#include <iostream>

int main(int, char** argv) {
  whisper_static::Transcriber model({.model = "tiny"});
  std::cout << model.transcribe(whisper_static::File{argv[1]}).text << '\n';
}
