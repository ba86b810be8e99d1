#include "whisper_static/transcriber.h"

#include <ranges>

#include "csrc/transcribe/job_handle.h"
#include "csrc/transcribe/runtime.h"
#include "csrc/transcribe/scheduler.h"

namespace whisper_static {

const Result& Job::wait() const { return handle_->result.get(); }

bool Job::wait_for(std::chrono::milliseconds timeout) const {
  return handle_->result.wait_for(timeout) == std::future_status::ready;
}

void Job::cancel() const { handle_->cancel(); }

struct Transcriber::State {
  explicit State(const ModelOptions& options)
      : runtime(options), scheduler(runtime.engine(), runtime.model(), runtime.slots(), runtime.threads()) {}

  ws::Runtime runtime;
  ws::Scheduler scheduler;
};

Transcriber::Transcriber(const ModelOptions& options) : state_(std::make_unique<State>(options)) {}

Transcriber::~Transcriber() = default;

Job Transcriber::submit(Item item) { return state_->scheduler.submit(std::move(item)); }

std::vector<Result> Transcriber::run(std::vector<Item> items) {
  std::vector<Job> jobs;
  jobs.reserve(items.size());
  for (Item& item : items) jobs.push_back(submit(std::move(item)));
  std::vector<Result> results;
  results.reserve(jobs.size());
  for (Job& job : jobs) results.push_back(Job(std::move(job)).wait());
  return results;
}

Transcript Transcriber::transcribe(Audio audio, Options options) {
  const Job job = submit({.audio = std::move(audio), .options = std::move(options)});
  const Result& result = job.wait();
  if (result.error) throw Error(*result.error);
  return result.transcript;
}

void Transcriber::check(const Options& options) const { const ws::Settings checked(options, state_->runtime.model()); }

bool Transcriber::has_failed() const { return state_->scheduler.has_failed(); }

std::vector<std::string> Transcriber::languages() const {
  const auto codes = std::views::keys(state_->runtime.model().config.tokens.languages);
  return codes.empty() ? std::vector<std::string>{"en"} : std::vector<std::string>(codes.begin(), codes.end());
}

int Transcriber::mel_bins() const { return static_cast<int>(state_->runtime.model().config.mels); }

std::string Transcriber::description() const { return state_->runtime.description(); }

}  // namespace whisper_static
