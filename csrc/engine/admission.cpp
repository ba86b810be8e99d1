#include "csrc/engine/admission.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

namespace ws {
namespace {

constexpr float kColdest = 1e-6F;  // so that logits over the temperature stay finite

template <class... Words>
void require(bool holds, const Words&... fault) {
  if (!holds) throw std::invalid_argument(c10::str(fault...));
}

int32_t index_of(const std::vector<int32_t>& tokens, int32_t token) {
  return static_cast<int32_t>(std::ranges::find(tokens, token) - tokens.begin());
}

// Python's rounding, to the even neighbour.
double finished_wanted(const Decoding& decoding) {
  return decoding.dialect == Dialect::kOpenAi ? std::nearbyint(decoding.beams * decoding.patience) : decoding.beams;
}

void check_decoding(const Decoding& decoding, const WhisperConfig& config, const EngineOptions& options) {
  require(decoding.beams >= 1 && decoding.beams <= options.beams, "the number of beams or samples must be from 1 to ",
          options.beams, ", not ", decoding.beams);
  require(decoding.hypotheses >= 1 && decoding.hypotheses <= decoding.beams,
          "the number of hypotheses must be from 1 to that of the beams or samples, ", decoding.beams, ", not ",
          decoding.hypotheses);
  require(finished_wanted(decoding) >= 1 && finished_wanted(decoding) <= kMaxFinished,
          "the patience times the number of beams must be from 1 to ", kMaxFinished, ", not ",
          decoding.beams * decoding.patience);
  require(decoding.temperature >= 0 && std::isfinite(decoding.temperature), "the temperature must be 0 or more, not ",
          decoding.temperature);
  require(decoding.repetition_penalty >= 1 / kMostRepetitionPenalty &&
              decoding.repetition_penalty <= kMostRepetitionPenalty,
          "the repetition penalty must be from ", 1 / kMostRepetitionPenalty, " to ", kMostRepetitionPenalty, ", not ",
          decoding.repetition_penalty);
  require(std::abs(decoding.length_penalty.value_or(0)) <= 10, "the length penalty must be from -10 to 10, not ",
          decoding.length_penalty.value_or(0));
  require(decoding.min_length >= 0, "the minimum length must be 0 or more, not ", decoding.min_length);
  require(decoding.max_length >= 0 && decoding.max_length <= options.max_length + 1,
          "the maximum length must be at most ", options.max_length + 1, ", not ", decoding.max_length);
  require(!decoding.timestamps || config.tokens.first_timestamp() < config.vocabulary, "this model has no timestamps");
  require(decoding.max_initial_timestamp.value_or(0) >= 0, "the latest initial timestamp must be 0 or more");
  for (const int32_t token : decoding.suppressed ? *decoding.suppressed : config.tokens.suppressed) {
    require(token >= 0 && token < config.vocabulary, "the suppressed token ", token, " is not in the vocabulary");
  }
  for (const int32_t token : decoding.languages) {
    require(std::ranges::any_of(config.tokens.languages, [&](const auto& entry) { return entry.second == token; }),
            "the token ", token, " is not one of this model's languages");
  }
}

// An alignment needs every forced token fed, so one more follows them.
int32_t limit_of(const Request& request, const EngineOptions& options) {
  if (request.forced.empty()) {
    return static_cast<int32_t>(request.decoding.max_length > 0 ? request.decoding.max_length : options.max_length);
  }
  return static_cast<int32_t>(request.prompt.size() + request.forced.size()) + (request.aligned_frames > 0 ? 1 : 0);
}

Rules make_rules(const Request& request, const WhisperConfig& config, int32_t limit) {
  if (!request.forced.empty()) return {.forced_end = limit, .among_text = request.among_text ? 1 : 0};
  const Decoding& decoding = request.decoding;
  const int32_t hole = index_of(request.prompt, kDetectLanguage);
  const int64_t timestamps = config.vocabulary - config.tokens.first_timestamp();
  const int64_t latest = decoding.max_initial_timestamp ? *decoding.max_initial_timestamp : timestamps;
  Rules rules{.language_index = hole < std::ssize(request.prompt) ? hole : 0,
              .min_length = static_cast<int32_t>(std::min<int64_t>(decoding.min_length, limit)),
              .timestamps = decoding.timestamps ? 1 : 0,
              .initial_timestamps = static_cast<int32_t>(std::min(latest + 1, timestamps)),
              .stop_loops = decoding.stop_loops ? 1 : 0,
              .beams = decoding.beams,
              .repetition_penalty = decoding.repetition_penalty,
              .length_penalty = decoding.length_penalty.value_or(1)};
  if (decoding.temperature > 0) {
    rules.method = Method::kSampling;
    rules.inverse_temperature = 1 / std::max(decoding.temperature, kColdest);
  } else if (decoding.beams > 1) {
    rules.method = decoding.dialect == Dialect::kOpenAi ? Method::kOpenAiBeams : Method::kTransformersBeams;
    rules.finished = static_cast<int32_t>(finished_wanted(decoding));
  }
  return rules;
}

std::vector<uint32_t> make_bans(const Decoding& decoding, const WhisperConfig& config) {
  const SpecialTokens& special = config.tokens;
  const auto vocabulary = static_cast<int32_t>(config.vocabulary);
  const int64_t words = ban_words(vocabulary);
  std::vector<uint32_t> bans(kBanSets * words);
  const auto word = [&](BanSet set, int32_t token) -> uint32_t& { return bans[set * words + token / kBanWordBits]; };
  const auto bit = [](int32_t token) { return 1U << token % kBanWordBits; };

  for (const int32_t token : decoding.suppressed ? *decoding.suppressed : special.suppressed) {
    word(kBansInText, token) |= bit(token);
  }
  if (decoding.timestamps) word(kBansInText, special.no_timestamps) |= bit(special.no_timestamps);
  std::copy_n(&word(kBansInText, 0), words, &word(kBansAtStart, 0));
  if (decoding.suppress_blank) {
    for (const int32_t token : special.suppressed_at_start) word(kBansAtStart, token) |= bit(token);
  }
  std::fill_n(&word(kBansAsLanguage, 0), words, ~0U);
  word(kBansAsLanguage, vocabulary - 1) = 2 * bit(vocabulary - 1) - 1;
  for (const auto& [code, token] : special.languages) {
    const bool allowed = decoding.languages.empty() || std::ranges::count(decoding.languages, token) > 0;
    if (allowed) word(kBansAsLanguage, token) &= ~bit(token);
  }
  return bans;
}

// The standard fixes every output of seed_seq and mt19937, though not of its distributions.
std::vector<float> make_draws(const DrawKey& key, int32_t beams, int64_t columns) {
  std::vector<float> draws;
  for (int32_t beam = 0; beam < beams; ++beam) {
    const auto window = static_cast<uint64_t>(key.window);
    std::seed_seq seeds{key.seed,
                        key.seed >> 32,
                        window,
                        window >> 32,
                        static_cast<uint64_t>(key.attempt),
                        static_cast<uint64_t>(beam)};
    std::mt19937 random(seeds);
    for (int64_t i = 0; i < columns; ++i) draws.push_back((static_cast<float>(random() >> 9) + 0.5F) * 0x1p-23F);
  }
  return draws;
}

}  // namespace

bool Ticket::is_plain() const {
  return rules.method == Method::kGreedy && rules.repetition_penalty == 1 &&
         (rules.among_text | rules.min_length | rules.timestamps | rules.stop_loops | first_state.no_speech_index) == 0;
}

void check_request(const Request& request, const WhisperConfig& config, const EngineOptions& options) {
  const std::vector<int32_t>& prompt = request.prompt;
  const bool forced = !request.forced.empty();
  if (!forced) check_decoding(request.decoding, config, options);

  const int32_t hole = index_of(prompt, kDetectLanguage);
  require(!prompt.empty() && hole > 0, "the prompt must start with a token");
  const int64_t length = std::ssize(prompt) + std::ssize(request.forced);
  const bool must_generate = !forced && request.decoding.max_length == 0;
  require(length + (must_generate ? 1 : 0) <= options.max_length && length <= limit_of(request, options),
          "the prompt and forced tokens, ", length, " in all, do not fit the maximum length");
  const bool detects = !forced && !config.tokens.languages.empty();
  for (int64_t i = 0; i < length; ++i) {
    const int32_t token = i < std::ssize(prompt) ? prompt[i] : request.forced[i - prompt.size()];
    require((token >= 0 && token < config.vocabulary) || (detects && i == hole), "the token ", token,
            " is not in the vocabulary");
  }
  const int32_t start = index_of(prompt, config.tokens.start);
  require(!request.no_speech ||
              (start < std::ssize(prompt) && start + 1 < limit_of(request, options) && config.tokens.no_speech() >= 0),
          "the no-speech probability needs the start token in the prompt, and room for a token after it");
  require(request.aligned_frames >= 0 && request.aligned_frames <= config.audio_frames, "an alignment can span up to ",
          config.audio_frames, " frames, not ", request.aligned_frames);
  require(
      (request.aligned_frames == 0 || (forced && options.alignment)) && (!request.aligns_later || options.alignment),
      "an alignment needs forced tokens, and an engine that was made for it");
  require(!request.logits || (forced && request.aligned_frames == 0), "logits need forced tokens, and no alignment");
}

Admission prepare_admission(const Request& request, const WhisperConfig& config, const EngineOptions& options,
                            int32_t slot) {
  check_request(request, config, options);
  const Decoding& decoding = request.decoding;
  const int32_t limit = limit_of(request, options);
  Admission admission{.tokens = request.prompt};
  std::vector<int32_t>& tokens = admission.tokens;
  tokens.insert(tokens.end(), request.forced.begin(), request.forced.end());
  if (request.aligned_frames > 0) tokens.push_back(config.tokens.end);
  admission.ticket = {
      .id = request.id,
      .first_state = {.known = index_of(tokens, kDetectLanguage),
                      .prompt_length = static_cast<int32_t>(request.prompt.size()),
                      .limit = limit,
                      .audio = slot,
                      .no_speech_index = request.no_speech ? index_of(tokens, config.tokens.start) + 1 : 0},
      .rules = make_rules(request, config, limit),
      .dialect = decoding.dialect,
      .length_penalty = decoding.length_penalty,
      .hypotheses = decoding.hypotheses,
      .aligned_frames = request.aligned_frames,
      .logits = request.logits,
      .keep = request.keep};
  if (request.forced.empty()) admission.bans = make_bans(decoding, config);
  if (admission.ticket.rules.method == Method::kSampling) {
    admission.draws = make_draws(decoding.key, decoding.beams, options.max_length + 1);
  }
  return admission;
}

}  // namespace ws
