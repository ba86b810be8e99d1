// Error counts after normalisation, in each clip's own language.
#pragma once

#include "csrc/eval/transcripts.h"
#include "csrc/eval/worst_clips.h"
#include "csrc/text/languages.h"
#include "csrc/text/normalizers.h"

namespace ws {

// Also ranks the clip among the `worst`.
inline ClipScore score_clip(const Normalizers& normalizers, const Transcript& transcript, const std::string& spoken,
                            std::vector<WorstClip>& worst) {
  const Normalizer& normalize = normalizers.of(spoken);
  const std::string wanted = normalize(transcript.clip.text);
  const std::string got = normalize(transcript.text);
  const ErrorCounts words = word_errors(wanted, got);
  const ErrorCounts characters = character_errors(wanted, got);
  ClipScore score{.name = clip_name(transcript.clip),
                  .reference_crc32 = crc32_of(transcript.clip.text),
                  .transcript_crc32 = crc32_of(transcript.text),
                  .language = spoken,
                  .word_errors = words.errors,
                  .reference_words = words.reference_length,
                  .character_errors = characters.errors,
                  .reference_characters = characters.reference_length,
                  .loops = transcript.hit_limit || repeats_itself(transcript.tokens)};

  const bool unspaced = is_unspaced(normalizers.written_language(spoken));
  const ErrorCounts& lead = unspaced ? characters : words;
  rank({score.name, normalizers.written_language(spoken), unspaced ? "cer" : "wer", lead.errors, lead.reference_length,
        score.loops, transcript.clip.text, transcript.text, wanted, got},
       worst);
  return score;
}

}  // namespace ws
