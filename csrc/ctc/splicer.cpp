#include "csrc/ctc/splicer.h"

#include <tuple>

namespace ws::ctc {
namespace {

// Where a window is in its text, just before a frame.
struct Place {
  int32_t last;  // token, other than the blank
  int32_t next;
  bool is_in_letter;  // the frame before had one

  bool operator==(const Place&) const = default;
};

std::vector<Place> places_in(std::span<const float> logits, const Alphabet& alphabet) {
  std::vector<int32_t> tokens(logits.size() / alphabet.size());
  for (size_t i = 0; i < tokens.size(); ++i)
    tokens[i] = best_token(logits.subspan(i * alphabet.size(), alphabet.size()));
  std::vector<Place> places(tokens.size());
  int32_t last = alphabet.delimiter().value_or(alphabet.blank());
  for (size_t i = 0; i < tokens.size(); ++i) {
    places[i] = {.last = last, .is_in_letter = i > 0 && alphabet.is_letter(tokens[i - 1])};
    if (tokens[i] != alphabet.blank()) last = tokens[i];
  }
  int32_t next = alphabet.blank();
  for (size_t i = tokens.size(); i-- > 0;) {
    if (tokens[i] != alphabet.blank()) next = tokens[i];
    places[i].next = next;
  }
  return places;
}

}  // namespace

// The outer quarters are left out, since one window hears too little around them.
int64_t Splicer::best_seam(std::span<const float> later) const {
  const std::vector<Place> ours = places_in(held_, alphabet_);
  const std::vector<Place> theirs = places_in(later, alphabet_);
  const int64_t count = std::ssize(ours);
  const auto merit = [&](int64_t at) {
    const bool between_words = !alphabet_.is_letter(ours[at].last) && !alphabet_.is_letter(theirs[at].last);
    const bool between_letters = !ours[at].is_in_letter && !theirs[at].is_in_letter;
    return std::tuple(ours[at] == theirs[at], between_words, between_letters, -std::abs(at - count / 2));
  };
  int64_t best = count / 2;
  for (int64_t at = count / 4; at < count - count / 4; ++at) {
    if (merit(at) > merit(best)) best = at;
  }
  return best;
}

void Splicer::add(std::span<const float> window, int64_t shared, WordFinder& finder) {
  const int64_t size = alphabet_.size();
  const auto pass_on = [&](std::span<const float> frames) {
    for (; !frames.empty(); frames = frames.subspan(size)) finder.add(frames.first(size));
  };
  const int64_t seam = best_seam(window.first(held_.size()));
  pass_on(std::span(held_).first(seam * size));
  pass_on(window.first(window.size() - shared * size).subspan(seam * size));
  held_.assign(window.end() - shared * size, window.end());
}

}  // namespace ws::ctc
