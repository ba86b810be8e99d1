// The long-form algorithm against a model whose answers are scripted, so that rare faults can be had at will.
#include <gmock/gmock.h>

#include <functional>

#include "csrc/transcribe/whisper_transcription.h"
#include "tests/support/models.h"
#include "tests/transcribe/sounds.h"

namespace ws::test {
namespace {

using Tokens = std::vector<int32_t>;
using testing::ElementsAre;
using testing::HasSubstr;

const ModelInfo& tiny() {
  static const std::filesystem::path folder = model_dir("openai/whisper-tiny");
  static const ModelInfo info(WhisperConfig::load(folder), Tokenizer(folder), 5, true);
  return info;
}

const SpecialTokens& special() { return tiny().config.tokens; }

int32_t at(double seconds) { return special().first_timestamp() + static_cast<int32_t>(std::lround(seconds * 50)); }

Result saying(const std::string& text, double end = 30, double mean_log_prob = -0.1) {
  Result result;
  result.tokens = tiny().tokenizer.encode(text);
  result.tokens.insert(result.tokens.begin(), at(0));
  result.tokens.push_back(at(end));
  result.no_speech_prob = 0.01F;
  result.log_prob = mean_log_prob * static_cast<double>(result.tokens.size() + 1);
  return result;
}

Result looping() {
  Result result = saying(" so so so so so so so so so so");
  result.tokens.pop_back();
  result.looped = result.hit_limit = true;
  return result;
}

std::string context_of(const Request& request) { return tiny().tokenizer.decode(request.prompt); }

struct Scripted {
  // Opens every window that it can, and then answers the newest request first.
  Scripted(api::Audio audio, api::TranscribeOptions options, const std::function<Result(const Request&)>& answer,
           const std::string& language = "en") {
    options.language.name = language;
    const Settings settings(std::move(options), tiny());
    Recording recording(std::move(audio), 80);
    while (!recording.is_scanned()) recording.scan();
    WhisperTranscription transcription(settings, recording);
    std::vector<Transcription::Opening> open;
    while (!transcription.is_finished()) {
      if (transcription.can_open()) {
        if (auto opening = transcription.open()) open.push_back(*opening);
        most_open = std::max(most_open, open.size());
        continue;
      }
      auto [lane, request] = open.at(open.size() - 1);
      open.pop_back();
      ++encoded;
      for (std::optional<Request> next = request; next; next = transcription.accept(lane, answer(*next))) {
        requests.push_back(*next);
      }
    }
    segments = transcription.take_segments();
    summary = transcription.summary();
  }

  std::vector<Request> requests;
  size_t encoded = 0;
  size_t most_open = 0;
  std::vector<api::Segment> segments;
  api::Transcript summary;
};

std::function<Result(const Request&)> in_turn(std::vector<Result> results) {
  return [results = std::move(results), next = size_t{0}](const Request&) mutable { return results.at(next++); };
}

TEST(LongForm, RetriesALoopOnTheSameEncodedWindow) {
  const Scripted run(api::Samples{babble(60)}, {.beam_size = 5, .best_of = 3},
                     in_turn({looping(), saying(" One."), saying(" Two.")}));
  EXPECT_EQ(run.encoded, 2);
  EXPECT_TRUE(run.requests[0].decoding.stop_loops);
  EXPECT_EQ(run.requests[0].decoding.beams, 5);
  EXPECT_EQ(run.requests[1].decoding.beams, 3);
  EXPECT_EQ(run.segments.at(0).temperature, 0.2);
  EXPECT_EQ(context_of(run.requests[2]), " One.");
}

TEST(LongForm, CutsALoopThatNoAttemptEscapesAndKeepsItOutOfTheContext) {
  const Scripted run(api::Samples{babble(90)}, {.temperature = {0}},
                     in_turn({saying(" One."), looping(), saying(" Two.")}));
  EXPECT_EQ(run.segments.at(1).text, " so");
  EXPECT_EQ(context_of(run.requests[1]), " One.");
  EXPECT_EQ(context_of(run.requests[2]), "");
}

TEST(LongForm, BreaksAnEchoFromWindowToWindow) {
  const Scripted run(api::Samples{babble(90)}, {}, [](const Request&) { return saying(" Thank you."); });
  EXPECT_EQ(context_of(run.requests.at(2)), "");
}

TEST(LongForm, TakesTheLikeliestAttemptWhenAllFail) {
  const Scripted run(api::Samples{babble(5)}, {.temperature = {0, 0.5, 0.7, 1}},
                     in_turn({looping(), saying(" Fair.", 5, -1.5), saying(" Poor.", 5, -3), saying(" Bad.", 5, -4)}));
  EXPECT_EQ(run.segments.at(0).text, " Fair.");
}

TEST(LongForm, SkipsWhatTheModelTakesForSilenceWithoutRetrying) {
  Result doubtful = saying(" Bye.", 30, -1.2);
  doubtful.no_speech_prob = 0.9F;
  const Scripted run(api::Samples{babble(30) + silence(30) + babble(5)}, {}, in_turn({doubtful, saying(" Hello.", 5)}));
  ASSERT_EQ(run.segments.size(), 1);
  EXPECT_EQ(run.segments[0].start, 60);
}

TEST(LongForm, DropsImprobablePunctuation) {
  EXPECT_TRUE(
      Scripted(api::Samples{babble(5)}, {.temperature = {0}}, in_turn({saying(" .", 5, -1.2)})).segments.empty());
}

// The answers are large-v3-turbo's, to noises and to scraps of speech.
TEST(LongForm, KnowsInventionsOfAModelThatNeverSaysNoSpeech) {
  const auto keeps = [](Result result, float no_speech_prob = 1e-10F) {
    result.no_speech_prob = no_speech_prob;
    return !Scripted(api::Samples{babble(10)}, {.temperature = {0}}, in_turn({result})).segments.empty();
  };
  EXPECT_FALSE(keeps(saying(" Thank you.", 29.98, -0.26)));
  EXPECT_FALSE(keeps(saying(" you", 2, -1.09)));
  EXPECT_FALSE(keeps(saying(" .", 10, -0.93)));
  EXPECT_FALSE(keeps(saying("塗っていきます", 3, -1.77)));
  EXPECT_TRUE(keeps(saying(" Thank you.", 29.98, -0.26), 0.01F));
  EXPECT_TRUE(keeps(saying(" Serve with...", 18, -0.87)));
  EXPECT_TRUE(keeps(saying(" the JIP", 2, -1.07)));
}

TEST(Settings, RefuseTranslationWhereTheModelWouldTranscribeInstead) {
  const std::filesystem::path folder = model_dir("openai/whisper-tiny");
  ModelInfo model(WhisperConfig::load(folder), Tokenizer(folder), 1, false);
  model.can_translate = false;
  EXPECT_THAT([&] { Settings(api::TranscribeOptions{.task = api::Task::kTranslate}, model); },
              testing::ThrowsMessage<api::Error>(HasSubstr("not trained to translate")));
}

TEST(LongForm, LeavesRoomForTextBehindAnyPromptAndHotwords) {
  std::string many;
  for (int i = 0; i < 600; ++i) many += " n" + std::to_string(i);
  for (const bool carry : {false, true}) {
    const Scripted run(api::Samples{babble(60)},
                       {.initial_prompt = many + " last", .carry_initial_prompt = carry, .hotwords = "Zyx" + many},
                       in_turn({saying(" One."), saying(" Two.")}));
    for (const Request& request : run.requests) {
      EXPECT_EQ(request.prompt.size(), 1 + 223 + 3);
      EXPECT_EQ(request.decoding.max_length, 449);  // the last token takes no position
      EXPECT_THAT(context_of(request), testing::AllOf(testing::StartsWith(" Zyx"), HasSubstr(" last")));
    }
  }
}

TEST(LongForm, EndsHotwordsAsASentence) {
  for (const char* hotwords : {"Kyiv, Lviv", "Kyiv, Lviv. "}) {
    const Scripted run(api::Samples{babble(5)}, {.hotwords = hotwords}, in_turn({saying(" One.")}));
    EXPECT_EQ(context_of(run.requests.at(0)), " Kyiv, Lviv.");
  }
}

TEST(LongForm, GoesBackForSpeechAtTheEdgeButNotForSilence) {
  const auto second_start = [](Sound sound) {
    return Scripted(api::Samples{std::move(sound)}, {}, in_turn({saying(" One.", 28), saying(" Two.", 5)}))
        .segments.at(1)
        .start;
  };
  EXPECT_EQ(second_start(babble(35)), 28);
  EXPECT_EQ(second_start(babble(28) + silence(2) + babble(5)), 30);
}

TEST(LongForm, DoesNotDriftAndStaysWithinTheAudio) {
  Result unfinished = saying(" Again.", 29.98);
  unfinished.tokens.push_back(at(29.98));
  constexpr int64_t kFrames = 3600 * 100;
  const Scripted run(api::Features{Sound(80 * kFrames)}, {}, [&](const Request&) { return unfinished; });
  ASSERT_EQ(run.segments.size(), 121);
  EXPECT_EQ(run.segments.back().start, 3597.6);
  EXPECT_EQ(run.segments.back().end, 3600);
}

TEST(LongForm, WritesValidUtf8WhateverTheTokens) {
  const Tokens character = tiny().tokenizer.encode("龘");
  ASSERT_GT(character.size(), 1);
  Result result = saying("龘", 2);
  result.tokens.insert(result.tokens.end(), {at(2), character[0], at(4)});
  const Scripted run(api::Samples{babble(5)}, {}, in_turn({result}), "zh");
  EXPECT_EQ(run.segments.at(0).text, "龘");
  EXPECT_EQ(run.segments.at(1).text, "\uFFFD");
}

TEST(LongForm, ConvertsTheScriptOfChineseOnly) {
  const api::TranscribeOptions options{.language = {.script = api::Script::kSimplified}};
  EXPECT_EQ(Scripted(api::Samples{babble(5)}, options, in_turn({saying("東京")}), "zh").segments.at(0).text, "东京");
  EXPECT_EQ(Scripted(api::Samples{babble(5)}, options, in_turn({saying("東京")}), "ja").segments.at(0).text, "東京");
}

Result detecting(const std::string& code, float no_speech) {
  Result result;
  result.prompt = {special().start, special().languages.at(code)};
  result.language_probs = {{result.prompt[1], 0.75F}};
  result.no_speech_prob = no_speech;
  return result;
}

TEST(LongForm, DetectsTheLanguageWhereTheSpeechIsAndWithoutThePrompt) {
  const Scripted run(
      api::Samples{babble(90)}, {.initial_prompt = "Hello."},
      in_turn({detecting("nn", 0.9F), saying(""), detecting("de", 0.1F), saying(" Ja."), saying(" So.")}), "");
  EXPECT_THAT(run.requests[2].prompt, ElementsAre(special().start, kDetectLanguage));
  EXPECT_THAT(run.requests[4].prompt, testing::Contains(special().languages.at("de")));
  EXPECT_EQ(run.encoded, 3);
  EXPECT_EQ(run.summary.language, "de");
  EXPECT_EQ(run.summary.language_probability, 0.75);
}

TEST(Chunked, DecodesPiecesSideBySideAndDeliversThemInOrder) {
  const Sound piece = babble(24) + silence(1);
  const Scripted run(
      api::Samples{piece + piece + piece + babble(10)}, {.initial_prompt = "Hi.", .chunked = true},
      [](const Request& request) { return saying(" " + std::to_string(request.decoding.key.window / 2400)); });
  EXPECT_EQ(run.most_open, 4);
  ASSERT_EQ(run.segments.size(), 4);
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(run.segments[i].id, i);
    EXPECT_EQ(run.segments[i].text, " " + std::to_string(i));
    EXPECT_EQ(run.segments[i].end, i < 3 ? run.segments[i + 1].start : 85);
    EXPECT_EQ(context_of(run.requests[i]), " Hi.");
  }
}

TEST(Chunked, ReturnsToThePiecesUnfinishedSegment) {
  Result unfinished = saying(" One.", 10);
  unfinished.tokens.push_back(at(10));
  const Scripted run(api::Samples{babble(20)}, {.chunked = true}, in_turn({unfinished, saying(" Two.", 10)}));
  EXPECT_EQ(run.segments.at(1).start, 10);
}

TEST(Chunked, ReturnsToSpeechAfterThePiecesClosingTimestamp) {
  const auto windows = [](Sound sound) {
    return Scripted(api::Samples{std::move(sound)}, {.chunked = true},
                    in_turn({saying(" One.", 16), saying(" Two.", 4)}))
        .encoded;
  };
  EXPECT_EQ(windows(babble(20)), 2);
  EXPECT_EQ(windows(babble(17)), 1);
  EXPECT_EQ(windows(babble(16) + silence(4)), 1);
}

TEST(Settings, SuppressWhatTheCheckpointsOwnListDoes) {
  Tokens ours = Settings(api::TranscribeOptions{}, tiny()).decoding.suppressed.value();
  std::ranges::sort(ours);
  ours.erase(std::ranges::unique(ours).begin(), ours.end());
  EXPECT_EQ(ours, special().suppressed);
}

TEST(Settings, NeedNoRoomForBeamsThatNoTemperatureUses) {
  EXPECT_NO_THROW(Settings(api::TranscribeOptions{.temperature = {0}, .best_of = 20}, tiny()));
  EXPECT_NO_THROW(Settings(api::TranscribeOptions{.temperature = {0.5}, .beam_size = 20}, tiny()));
}

TEST(Settings, NameTheOptionThatIsWrong) {
  using Long = api::TranscribeOptions;
  using Generate = api::GenerateOptions;
  const std::vector<std::pair<api::Options, std::string>> cases = {
      {Long{.language = {"Klingon"}}, "Klingon"},
      {Long{.language = {"yue"}}, "no token for the language 'yue'"},
      {Long{.language = {.allowed = {"en", "yue"}}}, "'yue'"},
      {Long{.temperature = {}}, "temperatures"},
      {Long{.temperature = {NAN}}, "temperature"},
      {Long{.beam_size = 6}, "beam_size must be from 1 to 5"},
      {Long{.patience = 2}, "patience needs beam_size"},
      {Long{.length_penalty = 2}, "length_penalty"},
      {Long{.suppress_tokens = {60000}}, "suppress_tokens"},
      {Long{.initial_prompt = std::string(200000, 'a')}, "initial_prompt"},
      {Long{.clip_timestamps = {5, 2}}, "ends before it starts"},
      {Long{.repetition_penalty = 0}, "repetition_penalty"},
      {Long{.repetition_penalty = 5000}, "repetition_penalty"},
      {Long{.beam_size = 5, .patience = 30}, "beam_size times patience"},
      {Generate{.decoder_input_ids = {-1}}, "decoder_input_ids"},
      {Generate{.max_length = 4}, "max_length"},
      {Generate{.num_beams = 2, .num_return_sequences = 3}, "num_return_sequences"}};
  for (const auto& [options, words] : cases) {
    EXPECT_THAT([&] { Settings(options, tiny()); }, testing::ThrowsMessage<api::Error>(HasSubstr(words)));
  }
}

}  // namespace
}  // namespace ws::test
