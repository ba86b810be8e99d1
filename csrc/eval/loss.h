#pragma once

#include "csrc/eval/measurement.h"
#include "csrc/text/tokenizer.h"

namespace ws {

// Adds the teacher-forced loss of the raw reference and end token, prompted in the languages of `result.clips`. It
// leaves out the clips that are not `eligible`, and references longer than the model's context.
void add_loss(const Job& job, const Side& side, const Whisper& model, const Tokenizer& tokenizer,
              const std::vector<bool>& eligible, const std::string& label, Measurement& result);

// Adds the CTC loss of the reference's letters and the delimiters between its words. It leaves out the clips that are
// not `eligible`, and references that the alphabet cannot spell or that have more letters than there are frames.
void add_ctc_loss(const Job& job, const Side& side, const Wav2Vec2& model, const std::vector<bool>& eligible,
                  const std::string& label, Measurement& result);

}  // namespace ws
