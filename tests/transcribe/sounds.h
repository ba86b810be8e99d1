// Sounds for tests, at 16 kHz.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "csrc/audio/decode.h"
#include "tests/audio/wav.h"
#include "tests/support/files.h"

namespace ws::test {

using Sound = std::vector<float>;

inline Sound silence(double seconds) { return Sound(std::llround(seconds * 16000)); }

// White without `rumble`; near 1, low frequencies dominate.
inline Sound noise(double seconds, float level, float rumble = 0, unsigned seed = 1) {
  std::minstd_rand random(seed);
  Sound sound = silence(seconds);
  for (float last = 0; float& sample : sound) {
    sample = last = rumble * last + level * (static_cast<float>(random() % 2001) / 1000 - 1);
  }
  return sound;
}

inline Sound operator+(Sound first, const Sound& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Swells and fades like syllables, four times a second.
inline Sound babble(int seconds) {
  const Sound syllable = tone(500, 0.1) + noise(0.15, 0.02F);
  Sound sound;
  for (int i = 0; i < 4 * seconds; ++i) sound.insert(sound.end(), syllable.begin(), syllable.end());
  return sound;
}

inline std::filesystem::path demo_file(int number) {
  return source_dir() / "csrc/datasets/demo" / ((number < 10 ? "0" : "") + std::to_string(number) + ".opus");
}

// The built-in clips from `first` to `last`, joined.
inline Sound demo_speech(int first, int last) {
  Sound sound;
  for (int number = first; number <= last; ++number) sound = std::move(sound) + decode_audio(demo_file(number));
  return sound;
}

}  // namespace ws::test
