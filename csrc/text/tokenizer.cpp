#include "csrc/text/tokenizer.h"

#include <mutex>

#include "csrc/text/byte_pair_encoder.h"
#include "csrc/text/unicode.h"
#include "csrc/text/vocabulary.h"

namespace ws {

struct Tokenizer::State {
  Vocabulary vocabulary;
  // Built on first use, since plain transcription only decodes.
  std::once_flag encoder_built;
  std::optional<BytePairEncoder> encoder;
};

Tokenizer::Tokenizer(const std::filesystem::path& checkpoint_dir) : state_(std::make_shared<State>()) {
  state_->vocabulary = read_vocabulary(checkpoint_dir);
}

std::vector<int32_t> Tokenizer::encode(std::string_view text) const {
  std::call_once(state_->encoder_built, [this] { state_->encoder.emplace(state_->vocabulary.pieces); });
  return state_->encoder->encode(text);
}

std::string Tokenizer::decode(std::span<const int32_t> tokens) const {
  return unicode::to_utf8(unicode::from_utf8(bytes(tokens)));
}

std::string Tokenizer::bytes(std::span<const int32_t> tokens) const {
  const Vocabulary& vocabulary = state_->vocabulary;
  std::string bytes;
  // An unlisted id is no error: older checkpoints leave their timestamp tokens out of the files.
  for (const int32_t token : tokens) {
    if (const auto word = vocabulary.added_words.find(token); word != vocabulary.added_words.end()) {
      bytes += word->second;
    } else if (token >= 0 && token < std::ssize(vocabulary.pieces)) {
      bytes += vocabulary.pieces[token];
    }
  }
  return bytes;
}

std::optional<int32_t> Tokenizer::special_id(std::string_view name) const {
  const auto& ids = state_->vocabulary.special_ids;
  const auto found = ids.find(name);
  if (found == ids.end()) return std::nullopt;
  return found->second;
}

}  // namespace ws
