// Tells silence and steady noise, for which Whisper invents words, from everything else.
#pragma once

#include <span>

namespace ws {

// False only if no band of frequencies swells and fades as it does in a syllable. Speech shows that at once, so the
// answer costs little. `peak` is the recording's MelPeak.
bool may_hold_speech(std::span<const float> samples, float peak);

}  // namespace ws
