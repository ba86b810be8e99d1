#include "models/whisper_decoder.h"

#include "kernels/search/sequences.h"

namespace ws {

WhisperDecoder::WhisperDecoder(const Whisper& model, int64_t max_rows) : model_(model) {
  const WhisperConfig& config = model.config;
  const at::Device device = model.ops.device();
  row_fields_ = allocate({7, max_rows}, at::kInt, device);
  activations_ = Activations::allocate(max_rows, config.width, config.decoder_hidden, model.activation_dtype, device);
  logit_inputs_ = allocate({max_rows, config.width}, at::kFloat, device);
  logits_ = allocate({max_rows, config.vocabulary}, at::kFloat, device);
}

Rows WhisperDecoder::rows_of(const StepShape& shape) const {
  const auto field = [&](int64_t index, int64_t size) { return row_fields_[index].narrow(0, 0, size); };
  return {.slot = field(0, shape.rows),
          .audio = field(1, shape.rows),
          .position = field(2, shape.rows),
          .token = field(3, shape.rows),
          .count = field(4, 1),
          .logit_row = field(5, shape.logit_rows),
          .logit_count = field(6, 1),
          .depth = shape.depth,
          .plain = shape.plain};
}

void WhisperDecoder::step(const StepShape& shape, const Sequences& sequences, const SelfCache& self_cache,
                          const std::vector<CrossKv>& cross_cache, const AlignmentCache& alignment) const {
  Ops& ops = model_.ops;
  Rows rows = rows_of(shape);
  rows.beams = sequences.beams();
  if (sequences.beams() > 1) rows.origins = sequences.origins;
  const Activations a = activations_.first(shape.rows);

  ops.plan_rows(rows, sequences);
  ops.embed(a.x, model_.token_embeddings, rows.token, model_.text_positions, rows.position);
  for (size_t i = 0; i < model_.decoder.size(); ++i) {
    const Whisper::DecoderLayer& layer = model_.decoder[i];
    a.attention(ops, layer.self_attention, rows.count,
                [&](const auto& out, const auto& qkv) { ops.self_attention(out, qkv, self_cache.layer(i), rows); });
    a.attention(ops, layer.cross_attention, rows.count, [&](const auto& out, const auto& q) {
      if (shape.aligns) alignment.keep_queries(ops.stream(), i, q, rows);
      ops.cross_attention(out, q, cross_cache[i], rows);
    });
    a.mlp(ops, layer.mlp, rows.count);
  }
  const at::Tensor inputs = logit_inputs_.narrow(0, 0, shape.logit_rows);
  const at::Tensor logits = logits_.narrow(0, 0, shape.logit_rows);
  ops.embed(inputs, a.x, rows.logit_row, {}, {});
  ops.linear(logits, inputs, model_.vocabulary, {.norm = model_.decoder_norm, .live_rows = rows.logit_count});
  ops.choose_tokens(sequences, logits, rows);
}

void WhisperDecoder::read_logits(const StepShape& shape, const SeeLogits& see) const {
  const Rows rows = rows_of(shape);
  const at::Tensor chosen = rows.logit_row.narrow(0, 0, rows.logit_count.item<int32_t>());
  const at::Tensor audio = rows.audio.index_select(0, chosen).cpu();
  const at::Tensor position = rows.position.index_select(0, chosen).cpu();
  const at::Tensor logits = logits_.narrow(0, 0, chosen.size(0)).cpu();
  const std::span values(logits.const_data_ptr<float>(), logits.numel());
  for (int64_t i = 0; i < chosen.size(0); ++i) {
    see(audio.const_data_ptr<int32_t>()[i], position.const_data_ptr<int32_t>()[i],
        values.subspan(i * logits.size(1), logits.size(1)));
  }
}

Sequences make_sequences(const Whisper& model, int64_t slots, int64_t beams, int64_t max_length) {
  const SpecialTokens& special = model.config.tokens;
  std::vector<int32_t> languages;
  languages.reserve(special.languages.size());
  for (const auto& [code, token] : special.languages) languages.push_back(token);
  const TokenIds ids{.vocabulary = static_cast<int32_t>(model.config.vocabulary),
                     .end = special.end,
                     .no_speech = special.no_speech(),
                     .first_timestamp = special.first_timestamp()};
  return make_sequences(model.ops.device(), slots, beams, max_length + 1, ids, languages);
}

}  // namespace ws
