// The speech that shortcuts are tried on.
#pragma once

#include <string>
#include <vector>

namespace ws {

class Dataset;

// Clips of 16 kHz samples, each at most 30 s long.
using Speech = std::vector<std::vector<float>>;

// The demo set's three voices: short and longer, loud and quiet, clean and with noise added.
Speech built_in_speech();

inline constexpr int kMostCalibrationClips = 32;

// The start of that many clips, spread evenly over the set. Throws if one cannot be read.
Speech calibration_speech(const Dataset& dataset);

// White noise, `snr` decibels below the samples. The same arguments give the same noise.
void add_noise(std::vector<float>& samples, double snr, unsigned seed);

}  // namespace ws
