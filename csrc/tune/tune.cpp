#include "csrc/tune/tune.h"

#include <fmt/format.h>

#include "csrc/config/config.h"
#include "csrc/measure/child_process.h"
#include "csrc/output/atomic_file.h"
#include "csrc/tune/load.h"
#include "csrc/tune/report.h"
#include "csrc/tune/search.h"
#include "kernels/devices.h"

namespace ws::tune {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int64_t kMostClips = 100;
constexpr int64_t kMostRowsRead = 10'000;
// The confirmed rate is this much above the reported one. Late requests come in runs, so a percentile swings widely.
constexpr double kHeadroom = 1.1;
constexpr int64_t kTimedClips = 4;  // for the estimate

std::vector<Clip> choose_clips(const Dataset& dataset) {
  std::vector<Clip> clips = dataset.first(kMostRowsRead).spread(kMostClips);
  for (const Clip& clip : clips) load_samples(clip);  // a bad file would fail every trial
  return clips;
}

void write_json(const fs::path& path, const Json& value) {
  output::write_file(path, value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

void check_outputs(const Options& options, const Dataset& dataset) {
  if (options.output.empty()) return;
  const auto refuse = [&](const char* why) {
    throw std::runtime_error(fmt::format("--output: {} {}", options.output.string(), why));
  };
  if (!options.output.has_filename() || (exists(options.output) && !is_regular_file(options.output))) {
    refuse("is not a file");
  }
  std::vector<fs::path> taken = dataset.tables();
  taken.insert(taken.end(),
               {options.serving.model.plan, options.report_dir / "trials.json", options.report_dir / "chart.html"});
  for (const fs::path& file : taken) {
    if (!file.empty() && weakly_canonical(absolute(file)) == weakly_canonical(absolute(options.output))) {
      refuse("is also an input or another output, and would be overwritten");
    }
  }
  const output::AtomicFile is_writable(options.output);
}

std::string rounded_time(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} seconds", 10 * std::ceil(seconds / 10));
  return seconds < 2 * 3600 ? fmt::format("{:.0f} minutes", seconds / 60) : fmt::format("{:.0f} hours", seconds / 3600);
}

void print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

// Each trial has a process of its own, so that none leaves memory, threads or a crash to the next. The files are
// whole after each, which is all that Ctrl-C needs.
class Session {
 public:
  Session(const Options& options, const Dataset& dataset)
      : options_(options), goal_(options.goal), workload_{options.serving, options.language, choose_clips(dataset)} {
    goal_.clips = std::ssize(workload_.clips);
    findings_ = {fmt::format("{} on {} clips of {}.", options.serving.model.model, goal_.clips, dataset.description())};
  }

  bool run() {
    goal_.usual_encoder_batch_size = in_child_process([this] {
      return default_encoder_clips(choose_device(options_.serving.model.device).device, goal_.most_batch_size);
    });
    const Trial glance{.setting = {goal_.most_threads}, .requests = kTimedClips};
    expected_ = estimate(goal_, 1 / measure(glance, "Timing a few clips").rate);
    save();
    print(fmt::format("{}\nThis will take about {}. Trials are kept in {} as they end.\n\n{}", findings_.front(),
                      rounded_time(expected_.seconds), options_.report_dir.string(), heading_line(goal_)));
    winner_ = search(goal_, [this](const Trial& trial) { return record(trial); });
    const std::optional<Record> nearest = winner_ ? winner_ : closest(records_);
    if (!nearest) throw std::runtime_error("every trial failed: " + records_.back().outcome.error);
    findings_.push_back(fmt::format("{} {}",
                                    winner_ ? "The best setting is" : "No setting meets the limit. The closest is",
                                    describe(goal_, *nearest)));
    if (winner_) findings_.back() += fmt::format(" Plan for {:.2f} a second.", reported_rate());
    print(fmt::format("\n{}\n", findings_.back()));
    is_finished_ = true;
    save();
    if (winner_) deliver();
    return winner_.has_value();
  }

 private:
  Outcome measure(const Trial& trial, const std::string& label) const {
    return in_child_process([&] { return run_trial(workload_, goal_, trial, label); });
  }

  Outcome record(const Trial& trial) {
    const auto number = static_cast<int>(records_.size()) + 1;
    Outcome outcome;
    try {
      outcome = measure(trial, fmt::format("Trial {} of about {}", number, std::max(number, expected_.trials)));
    } catch (const std::runtime_error& error) {
      outcome.error = error.what();
    }
    records_.push_back({trial, outcome});
    save();
    print(record_line(goal_, records_.back()));
    return outcome;
  }

  double reported_rate() const { return winner_->outcome.rate / kHeadroom; }

  Json goal_json() const {
    return {{"max_latency_ms", goal_.max_latency_ms}, {"max_latency_percentile", goal_.percentile}};
  }

  void save() const {
    Json all = goal_json();
    all.update(options_.model_config);
    all.update({{"dataset", options_.dataset.name},
                {"finished", is_finished_},
                {"winner", winner_ ? to_json(*winner_) : Json()},
                {"trials", Json::array()}});
    for (const Record& record : records_) all["trials"].push_back(to_json(record));
    write_json(options_.report_dir / "trials.json", all);
    output::write_file(options_.report_dir / "chart.html", format_page(goal_, records_, winner_, findings_));
  }

  void deliver() const {
    Json settings = options_.model_config;
    settings.update(to_json(winner_->trial.setting));
    Json measured = goal_json();
    measured.update({{"requests_per_second", reported_rate()}, {"latency_ms", winner_->outcome.latency_ms}});
    const fs::path file = options_.output.empty() ? options_.report_dir / "config.json" : options_.output;
    write_json(file, make_config(settings, measured));
    print(fmt::format("Use it with: whisper_static serve --config {}\n", file.string()));
  }

  const Options& options_;
  Goal goal_;
  Workload workload_;
  Estimate expected_;
  std::vector<Record> records_;
  std::optional<Record> winner_;
  std::vector<std::string> findings_;
  bool is_finished_ = false;
};

}  // namespace

bool tune(const Options& options) {
  const std::unique_ptr<Dataset> dataset = open_audio(options.dataset);
  for (const std::string& note : dataset->notes()) fmt::print(stderr, "note: {}\n", note);
  check_outputs(options, *dataset);
  return Session(options, *dataset).run();
}

}  // namespace ws::tune
