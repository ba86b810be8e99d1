#include <gtest/gtest.h>

#include "csrc/audio/decode.h"
#include "csrc/text/tokenizer.h"
#include "graphs/cpu_stream.h"
#include "kernels/reference/reference_ops.h"
#include "kernels/self_check/search_inputs.h"
#include "models/whisper_decoder.h"
#include "models/whisper_encoder.h"
#include "tests/cuda_host/host_ops.h"
#include "tests/support/models.h"

namespace ws::test {
namespace {

struct Setting {
  int capability;
  Precision precision;
  int bucket;  // one row goes through our own product, and eight through the library's
};

class HostWhisperTest : public ::testing::TestWithParam<Setting> {};

TEST_P(HostWhisperTest, DecodesTheFirstWordsFromTheCpusEncoder) {
  constexpr int kWords = 4;
  const auto [capability, precision, bucket] = GetParam();
  const std::filesystem::path folder = model_dir("openai/whisper-tiny");
  const std::shared_ptr<Ops> ops = make_host_cuda_ops(capability, 16);
  const Whisper model = Whisper::load(folder, *ops, precision);
  const std::vector<CrossKv> cross_cache = make_cross_cache(model, 1);

  CpuStream cpu_stream(1);
  ReferenceOps cpu_ops(cpu_stream, at::kCPU);
  const Whisper cpu_model = Whisper::load(folder, cpu_ops, Precision::kFp32);
  WhisperEncoder encoder(cpu_model, 1);
  encoder.add_clip({.samples = decode_audio(WS_SOURCE_DIR "/csrc/datasets/demo/02.opus")}, 0);
  encoder.forward(encoder.close_pass(), cross_cache);

  const std::vector<int32_t> prompt = model.config.tokens.prompt("en", Task::kTranscribe);
  const auto prompt_length = static_cast<int32_t>(prompt.size());
  const int32_t length = prompt_length + kWords;
  const Sequences sequences = make_sequences(model, 1, 1, length);
  sequences.tokens[0].narrow(0, 0, prompt_length).copy_(at::tensor(prompt));
  check::put_structs<Sequence>(sequences.state, {{0, prompt_length, prompt_length, length, 0}});
  check::put_structs<Rules>(sequences.rules, {{}});

  const SelfCache self_cache(model, CacheKind::kStatic, 1, length, true);
  const WhisperDecoder decoder(model, 8);
  decoder.step({.rows = std::max(bucket, prompt_length)}, sequences, self_cache, cross_cache);
  const auto graph = ops->stream().capture([&] { decoder.step({.rows = bucket}, sequences, self_cache, cross_cache); });
  for (int word = 1; word < kWords; ++word) graph->replay();
  EXPECT_EQ(Tokenizer(folder).decode({sequences.tokens.data_ptr<int32_t>() + prompt_length, kWords}),
            " Could you tell me");
}

INSTANTIATE_TEST_SUITE_P(Tiny, HostWhisperTest,
                         ::testing::Values(Setting{75, Precision::kFp16, 1}, Setting{90, Precision::kBf16, 8},
                                           Setting{90, Precision::kInt8, 1}, Setting{90, Precision::kFp8, 8}),
                         [](const auto& info) {
                           return c10::str("sm", info.param.capability, "_", name(info.param.precision));
                         });

}  // namespace
}  // namespace ws::test
