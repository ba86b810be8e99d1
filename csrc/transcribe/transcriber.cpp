#include "whisper_static/transcriber.h"

#include <unistd.h>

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
  explicit State(const ModelOptions& options) : runtime(options), scheduler(runtime) {}

  // A fork copies none of the threads, which could then neither work nor be joined.
  bool is_forked() const { return getpid() != owner; }

  pid_t owner = getpid();
  ws::Runtime runtime;
  ws::Scheduler scheduler;
};

Transcriber::Transcriber(const ModelOptions& options) : state_(std::make_unique<State>(options)) {}

Transcriber::~Transcriber() {
  if (state_->is_forked()) std::ignore = state_.release();
}

Job Transcriber::submit(Item item) {
  if (state_->is_forked()) {
    throw Error(Error::Kind::kFailed,
                "a model cannot be used after a fork: start the process by spawning, and load it there");
  }
  return state_->scheduler.submit(std::move(item));
}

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

void Transcriber::check(const Options& options) const { state_->runtime.model().prepare(options); }

bool Transcriber::has_failed() const { return state_->scheduler.has_failed(); }

std::vector<std::string> Transcriber::languages() const { return state_->runtime.model().languages(); }

int Transcriber::mel_bins() const { return static_cast<int>(state_->runtime.model().mels()); }

int Transcriber::vocabulary_size() const { return static_cast<int>(state_->runtime.model().vocabulary()); }

int32_t Transcriber::end_token() const { return state_->runtime.model().end_token(); }

const std::filesystem::path& Transcriber::folder() const { return state_->runtime.folder(); }

Family Transcriber::family() const { return mel_bins() > 0 ? Family::kWhisper : Family::kWav2Vec2; }

std::string Transcriber::description() const { return state_->runtime.description(); }

}  // namespace whisper_static
