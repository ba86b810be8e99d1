// A loaded model, and the thread that decodes for everyone who uses it.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "whisper_static/audio.h"
#include "whisper_static/options.h"
#include "whisper_static/transcript.h"

namespace ws {
struct JobHandle;
}

namespace whisper_static {

enum class Family { kWhisper, kWav2Vec2 };

struct Progress {
  double seconds = 0;    // of the audio, that are finished
  double duration = 0;   // of the audio
  std::string language;  // a code; empty until it is known
};

// One piece of work. Its result does not depend on what else is being decoded.
struct Item {
  Audio audio;
  Options options;
  std::optional<double> max_duration;  // seconds; longer audio is refused before any of it is transcribed
  bool keep_segments = true;           // false leaves segments and text out of the result, for those who use on_segment

  // All callbacks run on the transcriber's thread, one at a time, and decoding waits for them. They may submit and
  // cancel, but must not wait for a job. An exception from one fails its item.
  std::function<void(const Progress&)> on_progress;  // once the duration is known, and before each window's segments
  std::function<void(const Segment&)> on_segment;    // in order
  std::function<void(const Result&)> on_done;        // exactly once, last, and before Job::wait returns
};

// A handle on a submitted item, for any thread. Dropping it does not stop the work.
class Job {
 public:
  explicit Job(std::shared_ptr<ws::JobHandle> handle) : handle_(std::move(handle)) {}

  // The reference lasts as long as a handle does.
  const Result& wait() const;
  // Whether it is done.
  bool wait_for(std::chrono::milliseconds timeout) const;
  // Returns at once. Unless the job finishes first, it frees its slots and ends with Error::Kind::kCancelled.
  void cancel() const;

 private:
  std::shared_ptr<ws::JobHandle> handle_;
};

// Every method may be called from several threads at once. In a forked copy of the process, submit() throws.
class Transcriber {
 public:
  // Downloads the model where needed. Throws std::runtime_error.
  explicit Transcriber(const ModelOptions& options);
  // Cancels what is unfinished.
  ~Transcriber();

  // Returns at once; whatever is wrong with the item comes back in its result. Any number may wait, since a file is
  // opened only when its turn is near. Items start in order, except that short audio passes long audio that waits.
  Job submit(Item item);

  // Submits all and waits. The results are in the items' order.
  std::vector<Result> run(std::vector<Item> items);

  // Submits one and waits. Throws Error.
  Transcript transcribe(Audio audio, Options options = {});

  // Throws the Error that any item with these options would get.
  void check(const Options& options) const;

  // Whether the device has failed, as by running out of memory. Every item then ends with that error.
  bool has_failed() const;

  std::vector<std::string> languages() const;  // codes; only "en" for an English-only model, none for wav2vec2
  int mel_bins() const;                        // 0 for wav2vec2, which takes no Features
  int vocabulary_size() const;
  int32_t end_token() const;  // with which transformers pads sequences; the blank, for wav2vec2
  Family family() const;
  const std::filesystem::path& folder() const;  // of the checkpoint
  std::string description() const;              // one line: device, precision and padding, as they were decided

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace whisper_static
