#include "csrc/ctc/greedy.h"

#include <utility>

#include "csrc/text/unicode.h"

namespace ws::ctc {

void Greedy::add(Logits logits) {
  const int32_t token = best_token(logits);
  if (alphabet_.is_letter(token)) {
    if (alphabet_.letter(token) != alphabet_.letter(last_)) add_letter(token);
    word_.end = frame_ + 1;
    word_.probability += probability(logits, token);
    ++letter_frames_;
  } else if (token != alphabet_.blank()) {
    if (!word_.tokens.empty()) word_.tokens.push_back(token);
    close_word();
    after_space_ = true;
  }
  last_ = token;
  ++frame_;
}

void Greedy::add_letter(int32_t token) {
  const std::string& letter = alphabet_.letter(token);
  const bool is_lone = stands_alone(unicode::from_utf8(letter).char32At(0));
  if (std::exchange(after_lone_letter_, is_lone) || is_lone || frame_ - word_.begin >= longest_) close_word();
  if (word_.tokens.empty()) word_ = {.text = std::exchange(after_space_, false) ? " " : "", .begin = frame_};
  word_.text += letter;
  word_.tokens.push_back(token);
}

void Greedy::close_word() {
  if (word_.tokens.empty()) return;
  word_.probability /= static_cast<double>(std::exchange(letter_frames_, 0));
  words.push_back(std::exchange(word_, {}));
}

}  // namespace ws::ctc
