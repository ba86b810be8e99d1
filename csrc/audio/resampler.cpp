#include "csrc/audio/resampler.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ws::audio {

void Resampler::append(const AVFrame& frame, std::vector<float>& samples) {
  if (!context_ || frame.format != input_format_->format || frame.sample_rate != input_format_->sample_rate ||
      av_channel_layout_compare(&frame.ch_layout, &input_format_->ch_layout) != 0) {
    flush(samples);
    configure(frame);
  }
  const auto* mono = reinterpret_cast<const uint8_t*>(mixer_->mix(frame).data());
  convert(&mono, frame.nb_samples, samples);
}

void Resampler::flush(std::vector<float>& samples) {
  if (context_) convert(nullptr, 0, samples);
  context_.reset();
}

void Resampler::configure(const AVFrame& frame) {
  input_format_->format = frame.format;
  input_format_->sample_rate = frame.sample_rate;
  check(av_channel_layout_copy(&input_format_->ch_layout, &frame.ch_layout), kUnsupportedLayout);
  mixer_.emplace(frame, channel_);

  AVChannelLayout mono{};
  av_channel_layout_default(&mono, 1);
  SwrContext* context = nullptr;
  check(swr_alloc_set_opts2(&context, &mono, AV_SAMPLE_FMT_FLT, output_rate_, &mono, AV_SAMPLE_FMT_FLT,
                            frame.sample_rate, 0, nullptr),
        kUnsupportedLayout);
  context_.reset(context);
  check(swr_init(context), kUnsupportedLayout);
}

void Resampler::convert(const uint8_t* const* plane, int count, std::vector<float>& samples) {
  const size_t start = samples.size();
  const int capacity = check(swr_get_out_samples(context_.get(), count), kUnsupportedLayout);
  samples.resize(start + capacity);
  auto* output = reinterpret_cast<uint8_t*>(samples.data() + start);
  samples.resize(start + check(swr_convert(context_.get(), &output, capacity, plane, count), kUnsupportedLayout));
  if (!std::all_of(samples.begin() + start, samples.end(), [](float sample) { return std::isfinite(sample); })) {
    throw std::runtime_error("it has samples that are NaN or infinite");
  }
}

}  // namespace ws::audio
