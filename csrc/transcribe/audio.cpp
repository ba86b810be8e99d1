#include "whisper_static/audio.h"

#include "csrc/audio/decode.h"
#include "whisper_static/transcript.h"

namespace whisper_static {

Samples load_audio(const std::filesystem::path& path) {
  try {
    return {ws::decode_audio(path)};
  } catch (const std::runtime_error& error) {
    throw Error(Error::Kind::kBadAudio, error.what());
  }
}

}  // namespace whisper_static
