// Sharing the engine: order, isolation, cancellation and failures.
#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "tests/transcribe/tiny.h"

namespace ws::test {
namespace {

using Kind = api::Error::Kind;
using testing::HasSubstr;

const api::TranscribeOptions kBrief{.language = {"en"}, .temperature = {0}, .sample_len = 8};

std::optional<Kind> kind_of(const api::Result& result) {
  return result.error ? std::optional(result.error->kind()) : std::nullopt;
}

api::Item long_item() { return {.audio = api::Samples{demo_speech(1, 12)}, .options = kBrief}; }

TEST(Jobs, GetWhatTheyWouldGetAloneFromAnyThread) {
  const std::vector<api::Item> items = {
      {api::Samples{demo_speech(1, 6)}, api::TranscribeOptions{.word_timestamps = true}},
      {api::Samples{demo_speech(7, 13)}, api::TranscribeOptions{.beam_size = 2, .chunked = true}},
      {api::File{demo_file(14)}, api::TranscribeOptions{.temperature = {1}, .best_of = 2, .seed = 7}},
      {api::Bytes{read_file(demo_file(15))}, api::GenerateOptions{.num_beams = 3, .num_return_sequences = 2}}};
  api::Transcriber alone(tiny_options(1, "int8"));
  api::Transcriber shared(tiny_options(3, "int8"));
  std::vector<std::future<api::Transcript>> together;
  together.reserve(items.size());
  for (const api::Item& item : items) {
    together.push_back(std::async(std::launch::async, [&] { return shared.transcribe(item.audio, item.options); }));
  }
  for (const auto& future : together) future.wait();
  for (size_t i = 0; i < items.size(); ++i) {
    const api::Transcript expected = alone.transcribe(items[i].audio, items[i].options);
    EXPECT_FALSE(expected.text.empty());
    EXPECT_TRUE(together[i].get() == expected) << i;
  }
}

TEST(Jobs, ReportSegmentsAndProgressAsTheyGo) {
  api::Item item = long_item();
  item.keep_segments = false;
  std::vector<api::Progress> progress;
  std::vector<std::pair<int64_t, double>> segments;  // the id, and the progress when it came
  int ends = 0;
  item.on_progress = [&](const api::Progress& now) { progress.push_back(now); };
  item.on_segment = [&](const api::Segment& segment) { segments.emplace_back(segment.id, progress.back().seconds); };
  item.on_done = [&](const api::Result&) { ++ends; };
  const api::Transcript transcript = tiny().submit(std::move(item)).wait().transcript;
  EXPECT_EQ(ends, 1);
  EXPECT_TRUE(transcript.segments.empty());
  EXPECT_EQ(progress.front().seconds, 0);
  EXPECT_EQ(progress.back().seconds, transcript.duration);
  EXPECT_EQ(progress.back().language, "en");
  ASSERT_GE(segments.size(), 3);
  EXPECT_LE(segments.front().second, 30);
  for (size_t i = 0; i < segments.size(); ++i) EXPECT_EQ(segments[i].first, i);
}

TEST(Jobs, FailAlone) {
  const TempDir folder;
  const api::File good{demo_file(8)};
  const std::vector<api::Result> results = tiny().run(
      {{api::File{folder.write("notes.mp3", "no sound here")}, kBrief},
       {good, api::TranscribeOptions{.beam_size = 99}},
       {.audio = good, .options = kBrief, .max_duration = 1},
       {.audio = good, .options = kBrief, .on_segment = [](const auto&) { throw std::runtime_error("disk full"); }},
       {api::Features{Sound(80 * 3000, 3e38F)}, kBrief},
       {api::Samples{silence(31)}, api::GenerateOptions{.num_beams = 2, .num_return_sequences = 2}},
       {good, kBrief}});
  std::vector<std::optional<Kind>> kinds;
  std::ranges::transform(results, std::back_inserter(kinds), kind_of);
  ASSERT_THAT(kinds, testing::ElementsAre(Kind::kBadAudio, Kind::kBadOptions, Kind::kTooLong, Kind::kFailed,
                                          Kind::kFailed, Kind::kBadOptions, std::nullopt));
  EXPECT_THAT(results[0].error->what(), HasSubstr("notes.mp3"));
  EXPECT_STREQ(results[3].error->what(), "disk full");
  EXPECT_THAT(results.back().transcript.text, HasSubstr("Please remember"));
}

TEST(Jobs, ThatAreShortPassLongOnesRunningOrWaiting) {
  api::Transcriber transcriber(tiny_options(1, "int8"));
  std::vector<std::string> order;
  const auto noting = [&](api::Item item, const std::string& name) {
    item.on_done = [&order, name](const api::Result&) { order.push_back(name); };
    return item;
  };
  api::Item first = noting(long_item(), "first");
  api::Item second = noting(long_item(), "second");
  std::get<api::TranscribeOptions>(first.options).chunked = true;
  std::get<api::Samples>(first.audio).values = demo_speech(1, 16) + demo_speech(1, 16);
  std::promise<api::Job> last;
  first.on_segment = [&](const api::Segment& segment) {
    if (segment.id > 0) return;
    last.set_value(transcriber.submit(std::move(second)));
    transcriber.submit(noting({api::Samples{babble(1)}, kBrief}, "short"));
  };
  transcriber.submit(std::move(first));
  last.get_future().get().wait();
  EXPECT_THAT(order, testing::ElementsAre("short", "first", "second"));
}

TEST(Jobs, ThatAreCancelledKeepTheirSegmentsAndFreeTheirSlots) {
  api::Transcriber transcriber(tiny_options(1, "int8"));
  std::promise<api::Job> handle;
  api::Item item = long_item();
  item.on_segment = [job = handle.get_future().share()](const api::Segment&) { job.get().cancel(); };
  const api::Job running = transcriber.submit(std::move(item));
  const api::Job waiting = transcriber.submit(long_item());
  waiting.cancel();
  handle.set_value(running);
  EXPECT_EQ(kind_of(waiting.wait()), Kind::kCancelled);
  EXPECT_EQ(kind_of(running.wait()), Kind::kCancelled);
  EXPECT_THAT(running.wait().transcript.text, HasSubstr("leaves at dawn"));
  EXPECT_THAT(transcriber.transcribe(api::File{demo_file(8)}, kBrief).text, HasSubstr("Please remember"));
}

TEST(Jobs, OutliveTheirTranscriber) {
  std::vector<api::Job> jobs;
  {
    api::Transcriber transcriber(tiny_options(2, "int8"));
    for (int i = 0; i < 200; ++i) jobs.push_back(transcriber.submit({api::File{demo_file(8)}, kBrief}));
    EXPECT_FALSE(jobs.front().wait().error);
  }
  for (const api::Job& job : jobs) EXPECT_TRUE(job.wait_for(std::chrono::milliseconds(0)));
  jobs.back().cancel();
  EXPECT_EQ(kind_of(jobs.back().wait()), Kind::kCancelled);
}

TEST(Jobs, AllEndHoweverManyWait) {
  std::vector<api::Item> items;
  items.reserve(300);
  for (int i = 0; i < 300; ++i) items.push_back({api::Samples{silence(i % 25 == 0 ? 61 : 0.1)}, kBrief});
  const std::vector<api::Result> results = tiny().run(std::move(items));
  for (int i = 0; i < 300; ++i) EXPECT_EQ(results[i].transcript.duration, i % 25 == 0 ? 61 : 0.1);
}

TEST(Models, AreRefusedWithTheCause) {
  const auto expect_refusal = [](const api::ModelOptions& options, const std::string& words) {
    EXPECT_THAT([&] { api::Transcriber{options}; }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(words)));
  };
  expect_refusal({.model = "tiny", .precision = "int3"}, "int3");
  expect_refusal({.model = "tiny", .padding = "none"}, "none");
  expect_refusal({.model = "tiny", .threads = -1}, "threads");
  expect_refusal({.model = "tiny", .batch_size = -1}, "batch size");
  expect_refusal({.model = "tiny", .max_beams = 33}, "beams");
}

}  // namespace
}  // namespace ws::test
