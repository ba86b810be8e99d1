// Whether the plan that the probe accepted holds on other speech: each clip is decoded with it and on the exact path.
//   whisper_static_plan_check MODEL CLIPS DATASET...
// Prints a Markdown table. CLIPS from each data set are taken as they are; as many in all are then made noisy, cut to a
// second, joined to nearly 30 s, and replaced by noise. The two kinds of padding take turns.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "csrc/datasets/dataset.h"
#include "csrc/engine/drive.h"
#include "csrc/hub/hub.h"
#include "csrc/plan/judge.h"
#include "csrc/plan/load.h"
#include "csrc/plan/watcher.h"
#include "graphs/host_limits.h"

namespace ws {
namespace {

constexpr int32_t kTimeTolerance = 10;  // in steps of 20 ms

struct Agreement {
  int64_t clips = 0;
  int64_t tokens = 0;
  double divergence = 0;  // summed over the tokens
  int64_t languages = 0;
  double no_speech = 0;  // the largest difference
  int64_t times = 0;
  int64_t close_times = 0;

  void print(const std::string& condition) const {
    fmt::print("| {} | {} | {:.4f} | {} | {:.3f} | {} of {} |\n", condition, clips,
               divergence / static_cast<double>(tokens), languages, no_speech, close_times, times);
    std::fflush(stdout);
  }
};

// Each of the exact path's segment times looks for one of ours nearby, since segments need not pair off.
void compare(const Result& exact, const Result& ours, const SpecialTokens& special, Agreement& agreement) {
  ++agreement.clips;
  agreement.languages += exact.prompt == ours.prompt ? 1 : 0;
  agreement.no_speech = std::max<double>(agreement.no_speech, std::abs(exact.no_speech_prob - ours.no_speech_prob));
  const auto is_time = [&](int32_t token) { return token >= special.first_timestamp(); };
  for (const int32_t time : std::set(exact.tokens.begin(), exact.tokens.end())) {
    if (!is_time(time)) continue;
    const auto is_close = [&](int32_t token) { return is_time(token) && std::abs(token - time) <= kTimeTolerance; };
    ++agreement.times;
    agreement.close_times += std::ranges::any_of(ours.tokens, is_close) ? 1 : 0;
  }
}

void check(const Whisper& exact, const Whisper& model, const Speech& speech, const std::vector<Agreement*>& sums) {
  std::vector<Request> requests;
  for (const std::vector<float>& samples : speech) {
    requests.push_back(probe_request(exact.config, samples, static_cast<Padding>(requests.size() % 2)));
    requests.back().id = std::ssize(requests) - 1;
    requests.back().no_speech = true;
  }
  const Judge judge(exact, requests, [] {});
  const double divergence = judge.divergence(model);
  for (Agreement* sum : sums) {
    sum->tokens += judge.tokens();
    sum->divergence += divergence * static_cast<double>(judge.tokens());
  }
  Engine engine(model, {.slots = std::ssize(requests)});
  auto next = requests.begin();
  drive(
      engine, [&] { return next == requests.end() ? std::nullopt : std::optional(*next++); },
      [&](const Result& ours) {
        for (Agreement* sum : sums) compare(judge.transcript(ours.id), ours, exact.config.tokens, *sum);
      });
}

std::vector<std::pair<std::string, Speech>> conditions(int64_t count, std::span<char*> datasets) {
  std::vector<std::pair<std::string, Speech>> all;
  std::vector<Speech> pools;
  for (const char* name : datasets) {
    const Speech& pool = pools.emplace_back(calibration_speech(*open_dataset({.name = name})));
    all.emplace_back(name, Speech(pool.begin(), pool.begin() + std::min(count, std::ssize(pool))));
  }
  Speech noisy, brief, joined, noise;
  for (size_t i = 0; std::ssize(noisy) < count; ++i) {
    const Speech& pool = pools[i % pools.size()];
    const auto clip = [&](size_t back) { return pool[pool.size() - 1 - (i + back) % pool.size()]; };
    add_noise(noisy.emplace_back(clip(0)), 5, i);
    const std::vector<float> whole = clip(1);
    const auto middle = std::span(whole).subspan(whole.size() / 3);
    brief.emplace_back(middle.data(), middle.data() + std::min<size_t>(middle.size(), kWhisperSampleRate));
    const size_t length = (25 + i % 5) * kWhisperSampleRate;
    joined.emplace_back();
    for (size_t back = 2; joined.back().size() < length && back < 100; ++back) {
      std::ranges::copy(clip(back), std::back_inserter(joined.back()));
    }
    joined.back().resize(length);
    add_noise(noise.emplace_back((1 + i % 8) * kWhisperSampleRate, 0.01F), 0, i);
  }
  all.insert(all.end(),
             {{"noise added, 5 dB", noisy}, {"one second", brief}, {"25 to 29 s", joined}, {"no speech", noise}});
  return all;
}

void run(std::span<char*> arguments) {
  if (arguments.size() < 3) throw std::runtime_error("usage: whisper_static_plan_check MODEL CLIPS DATASET...");
  const auto all = conditions(std::clamp(std::stoi(arguments[1]), 1, kMostCalibrationClips), arguments.subspan(2));
  const auto folder = fetch_model(arguments[0]);
  const CheckedPlan checked = choose_plan(folder, DeviceKind::kCpu, usable_cores(), {});
  for (const Padding padding : {Padding::kSilence, Padding::kZeroFeatures}) {
    fmt::print("{}: {}\n", name(padding), describe(checked, padding));
  }
  const Backend backend({.threads = usable_cores()});
  const Whisper exact = Whisper::load(folder, *backend.ops, default_precision(DeviceKind::kCpu));
  const Whisper model = load_model(folder, *backend.ops, checked.plan);
  fmt::print("\n| Speech | Clips | KL | Same language | Largest no-speech difference | Times within 0.2 s |\n");
  fmt::print("|---|---|---|---|---|---|\n");
  Agreement total;
  for (const auto& [condition, speech] : all) {
    Agreement own;
    check(exact, model, speech, {&own, &total});
    own.print(condition);
  }
  total.print("all");
}

}  // namespace
}  // namespace ws

int main(int argc, char** argv) {
  try {
    ws::run(std::span(argv, argc).subspan(1));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
