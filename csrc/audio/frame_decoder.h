// The decoded frames of a file's main audio stream, at their own rate and channel count.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "csrc/audio/ffmpeg.h"

namespace ws::audio {

class FrameDecoder {
 public:
  // `io` must outlive the decoder. The extension of `name` settles formats that the bytes leave in doubt.
  FrameDecoder(AVIOContext* io, const std::filesystem::path& name);

  // Null at the end. A frame is valid until the next call.
  const AVFrame* next();

  // Moves to `seconds` after the first frame, or to somewhat earlier. False, and no move, if the file cannot seek.
  bool seek(double seconds);

  // When the latest frame starts, counted from the first one.
  double frame_seconds() const;

  std::optional<double> stated_seconds() const;
  int channels() const { return channels_; }

 private:
  void choose_stream();
  void open_codec();
  bool read_packet();
  void send_packet();
  void note_damage(int error);

  Handle<AVFormatContext> format_;
  AVStream* stream_ = nullptr;
  Handle<AVCodecContext> codec_;
  Handle<AVPacket> packet_ = own(av_packet_alloc());
  Handle<AVFrame> frame_ = own(av_frame_alloc());
  int channels_ = 0;
  bool packet_waiting_ = false;
  bool draining_ = false;
  int64_t first_timestamp_ = AV_NOPTS_VALUE;
  int64_t good_frames_ = 0;
  int64_t damaged_frames_ = 0;
  int last_error_ = 0;
};

}  // namespace ws::audio
