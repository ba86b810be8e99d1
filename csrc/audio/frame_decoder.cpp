#include "csrc/audio/frame_decoder.h"

#include <cmath>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

extern "C" {
#include <libavutil/avstring.h>
}

namespace ws::audio {
namespace {

constexpr std::string_view kNotAudio = "not audio in a known format, or damaged";

int refuse_to_open(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); }

// To learn what a stream is, FFmpeg may decode some of it. Pictures would cost time, and SVG can name other files.
const std::string& audio_decoders() {
  static const std::string names = [] {
    std::string list;
    void* position = nullptr;
    while (const AVCodec* codec = av_codec_iterate(&position)) {
      if (codec->type == AVMEDIA_TYPE_AUDIO && av_codec_is_decoder(codec) != 0) list.append(codec->name).append(",");
    }
    return list;
  }();
  return names;
}

Handle<AVFormatContext> open_container(AVIOContext* io, const std::filesystem::path& name) {
  static std::once_flag silenced;
  std::call_once(silenced, av_log_set_level, AV_LOG_QUIET);

  const std::string hint = "audio" + name.extension().string();
  const AVInputFormat* kind = nullptr;
  check(av_probe_input_buffer2(io, &kind, hint.c_str(), nullptr, 0, 0), kNotAudio);
  if (av_match_name(kind->name, "concat,dash,hls,imf,sdp") != 0) {
    throw std::runtime_error("it is a playlist, and the files or addresses that it names are not opened");
  }

  auto format = own(avformat_alloc_context());
  // Demuxers reach other files either through this callback or through a protocol of their own choosing.
  format->io_open = refuse_to_open;
  check(av_opt_set(format.get(), "protocol_whitelist", "none", 0), "cannot restrict FFmpeg");
  check(av_opt_set(format.get(), "codec_whitelist", audio_decoders().c_str(), 0), "cannot restrict FFmpeg");
  format->pb = io;
  AVFormatContext* opened = format.release();  // A failed open frees it.
  check(avformat_open_input(&opened, "", kind, nullptr), kNotAudio);
  return Handle<AVFormatContext>(opened);
}

// Otherwise FFmpeg has to decode ahead to learn what the streams are, which can cost as much as a short clip.
bool header_is_enough(const AVFormatContext& format) {
  if ((format.ctx_flags & AVFMTCTX_NOHEADER) != 0) return false;
  int audio_streams = 0;
  for (const AVStream* stream : std::span(format.streams, format.nb_streams)) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) ++audio_streams;
  }
  return audio_streams == 1 && av_match_name(format.iformat->name, "flac,mp3,ogg,wav") != 0;
}

}  // namespace

FrameDecoder::FrameDecoder(AVIOContext* io, const std::filesystem::path& name) : format_(open_container(io, name)) {
  choose_stream();
  // Reading a packet completes the stream's parameters, such as the rate of an MP3.
  packet_waiting_ = read_packet();
  open_codec();
  // Only the extension spoke for this format: there is neither a header nor a packet.
  if (!packet_waiting_ && codec_->sample_rate <= 0) throw std::runtime_error(std::string(kNotAudio));
  channels_ = codec_->ch_layout.nb_channels;
}

// The rule of the ffmpeg program: the default stream, then the one with most channels, then the first.
void FrameDecoder::choose_stream() {
  const int probed = header_is_enough(*format_) ? 0 : avformat_find_stream_info(format_.get(), nullptr);
  const auto rank = [](const AVStream* stream) {
    return std::pair((stream->disposition & AV_DISPOSITION_DEFAULT) != 0, stream->codecpar->ch_layout.nb_channels);
  };
  const std::span streams(format_->streams, format_->nb_streams);
  for (AVStream* stream : streams) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
    if (stream_ == nullptr || rank(stream) > rank(stream_)) stream_ = stream;
  }
  if (stream_ == nullptr) throw std::runtime_error("it has no audio stream");
  check(probed, kNotAudio);
  for (AVStream* stream : streams) {
    if (stream != stream_) stream->discard = AVDISCARD_ALL;
  }
}

void FrameDecoder::open_codec() {
  const AVCodecID id = stream_->codecpar->codec_id;
  const AVCodec* decoder = avcodec_find_decoder(id);
  if (decoder == nullptr) throw std::runtime_error(std::string("no decoder for its codec, ") + avcodec_get_name(id));
  codec_ = own(avcodec_alloc_context3(decoder));
  check(avcodec_parameters_to_context(codec_.get(), stream_->codecpar), kNotAudio);
  codec_->pkt_timebase = stream_->time_base;  // Trimming the encoder's delay then corrects timestamps too.
  codec_->thread_count = 1;
  check(avcodec_open2(codec_.get(), decoder, nullptr), kNotAudio);
}

bool FrameDecoder::read_packet() {
  while (true) {
    av_packet_unref(packet_.get());
    const int result = av_read_frame(format_.get(), packet_.get());
    if (result >= 0 && packet_->stream_index == stream_->index) return true;
    if (result >= 0 || result == AVERROR(EAGAIN)) continue;
    check(format_->pb->error, "reading failed");
    // A recording that stops within a packet is still worth having, unlike one that is damaged in the middle.
    if (result != AVERROR_EOF && avio_feof(format_->pb) == 0) check(result, "the container is damaged");
    return false;
  }
}

void FrameDecoder::send_packet() {
  draining_ = !packet_waiting_ && !read_packet();
  packet_waiting_ = false;
  if (!draining_ && packet_->size == 0) return;  // An empty packet would end the stream.
  const int result = avcodec_send_packet(codec_.get(), draining_ ? nullptr : packet_.get());
  if (result < 0) note_damage(result);
}

void FrameDecoder::note_damage(int error) {
  ++damaged_frames_;
  last_error_ = error;
}

const AVFrame* FrameDecoder::next() {
  while (true) {
    const int result = avcodec_receive_frame(codec_.get(), frame_.get());
    if (result >= 0) {
      if (good_frames_++ == 0) first_timestamp_ = frame_->best_effort_timestamp;
      return frame_.get();
    }
    if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) note_damage(result);
    if (result == AVERROR_EOF || draining_) break;
    send_packet();
  }
  // A few bad frames are usual (a tag between two joined MP3s, a cut tail), and players skip them too.
  if (damaged_frames_ > good_frames_) check(last_error_, "its audio cannot be decoded");
  if (good_frames_ == 0 && stated_seconds()) throw std::runtime_error("the file is cut off before its audio");
  return nullptr;
}

bool FrameDecoder::seek(double seconds) {
  if (first_timestamp_ == AV_NOPTS_VALUE || format_->pb->seekable == 0) return false;
  const int64_t target = first_timestamp_ + std::llround(seconds / av_q2d(stream_->time_base));
  if (av_seek_frame(format_.get(), stream_->index, target, AVSEEK_FLAG_BACKWARD) < 0) return false;
  avcodec_flush_buffers(codec_.get());
  draining_ = false;
  return true;
}

double FrameDecoder::frame_seconds() const {
  if (frame_->best_effort_timestamp == AV_NOPTS_VALUE) throw std::runtime_error("it has no timestamps to seek by");
  return static_cast<double>(frame_->best_effort_timestamp - first_timestamp_) * av_q2d(stream_->time_base);
}

std::optional<double> FrameDecoder::stated_seconds() const {
  if (format_->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE) return std::nullopt;
  if (stream_->duration > 0) return static_cast<double>(stream_->duration) * av_q2d(stream_->time_base);
  if (format_->duration > 0) return static_cast<double>(format_->duration) / AV_TIME_BASE;
  return std::nullopt;
}

}  // namespace ws::audio
