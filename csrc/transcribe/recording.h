// An item's audio, in memory that does not depend on its length.
//
// A first pass finds the length and the mel peak. Up to ten minutes stay in memory from it; a longer file is decoded
// again as its windows are wanted. That never seeks, since only decoding from the start gives the same samples in
// every container. Work comes in slices, so that threads can be shared fairly. Failures are api::Error.
#pragma once

#include <optional>

#include "csrc/audio/reader.h"
#include "csrc/audio/spool.h"
#include "csrc/transcribe/excerpt.h"
#include "csrc/transcribe/mel_peak.h"
#include "whisper_static/audio.h"

namespace ws {

class Recording {
 public:
  static constexpr int64_t kKeptSeconds = 600;
  static constexpr int64_t kSliceSeconds = 60;

  // `mels` is 0 for a model that takes only samples, and needs no peak.
  Recording(api::Audio audio, int64_t mels, std::optional<double> max_duration = std::nullopt);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // One slice of the first pass. The first call reads no further than is needed for is_long().
  void scan();
  bool is_scanned() const { return scanned_; }
  // After one scan(): whether it is longer than a slice.
  bool is_long() const { return long_; }
  // For any thread. Makes a scan() that waits for a pipe throw.
  void abandon() { abandoned_.request_stop(); }
  // Closes the file and frees what it has read, so that any number of recordings can wait.
  void put_aside();
  // Frees the given audio too. Nothing may be called after it.
  void discard();

  // The rest needs is_scanned().
  int64_t length() const { return length_; }
  int64_t frames() const { return length_ / kHopSize; }
  double duration() const { return static_cast<double>(length_) / kWhisperSampleRate; }

  bool holds(Frames part) const;
  // One slice of the reading that makes holds(part) true. Earlier audio is dropped.
  void fetch(Frames part);
  // Needs holds(part).
  Excerpt excerpt(Frames part) const;
  // Of a part that it holds, until the next fetch().
  std::span<const float> samples(int64_t begin, int64_t count) const {
    return held().subspan(begin - first_decoded_, count);
  }

 private:
  void open();
  bool read(int64_t count);
  void scan_samples();
  void scan_features(const api::Features& features);
  void check_length(double seconds) const;
  [[noreturn]] void fail(const std::string& cause) const;
  std::string name() const;
  std::span<const float> held() const;
  std::pair<int64_t, int64_t> samples_for(Frames part) const;

  api::Audio audio_;
  int64_t mels_;
  std::optional<double> max_duration_;
  std::stop_source abandoned_;
  std::optional<Spool> spool_;
  std::optional<AudioReader> reader_;
  std::optional<MelPeak> peak_finder_;

  std::vector<float> decoded_;  // up to where the reader is
  int64_t first_decoded_ = 0;
  int64_t length_ = 0;  // in samples, so far
  float peak_ = 0;
  bool long_ = false;
  bool scanned_ = false;
};

}  // namespace ws
