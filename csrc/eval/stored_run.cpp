#include "csrc/eval/stored_run.h"

#include <fmt/ranges.h>

#include <cerrno>
#include <cstring>
#include <fstream>

namespace ws {
namespace {

bool is_plausible(const ErrorCounts& counts) {
  const auto in_range = [](int64_t count) { return count >= 0 && count <= std::numeric_limits<int32_t>::max(); };
  return in_range(counts.errors) && in_range(counts.reference_length);
}

// Without the library's "[json.exception.kind.number] ", and without a long quotation of the file.
std::string cause_of(const nlohmann::json::exception& error) {
  const std::string_view what = error.what();
  const std::string_view cause = what.substr(what.find("] ") + 2);
  return std::string(cause.substr(0, cause.find("; last read")));
}

}  // namespace

StoredRun::StoredRun(std::filesystem::path file) : file_(std::move(file)) {
  std::ifstream in(file_, std::ios::binary);
  if (!in || is_directory(file_)) refuse(std::strerror(in ? EISDIR : errno));
  try {
    read(nlohmann::json::parse(in));
  } catch (const nlohmann::json::exception& error) {
    refuse(fmt::format("it is damaged, or was not written by --json ({})", cause_of(error)));
  }
}

void StoredRun::read(const nlohmann::json& report) {
  if (!report.contains("format_version")) refuse("it has no format_version, so this version's --json did not write it");
  if (const int64_t version = report["format_version"]; version != kReportVersion) {
    refuse(fmt::format("its format_version is {}, and this program reads {}", version, kReportVersion));
  }
  const nlohmann::json& side = report.at("static");
  report.at("settings").get_to(conditions_);
  side.at("settings").at("precision").get_to(precision_);
  report.at("clips").get_to(clips_);
  if (!side.at("loss").is_null()) loss_ = side["loss"].get<double>();

  const auto adds_up = [&](Metric metric, const char* errors, const char* length) {
    return std::ranges::all_of(clips_, is_plausible, metric) &&
           total(clips_, metric) == ErrorCounts{side.at(errors), side.at(length)};
  };
  if (side.at("samples") != clips_.size() || !adds_up(&ClipScore::words, "word_errors", "reference_words") ||
      !adds_up(&ClipScore::characters, "character_errors", "reference_characters")) {
    refuse("it is damaged (its clips do not add up to its totals)");
  }
  if (const int64_t failed = side.at("failed_samples"); failed != 0) {
    refuse(fmt::format("{} of its clips failed, and their errors would hide ours", failed));
  }
}

void StoredRun::check_conditions(const Conditions& ours) const {
  std::vector<std::string> differences;
  const auto check = [&](const char* option, auto member) {
    if (conditions_.*member == ours.*member) return;
    differences.push_back(fmt::format("{} {}, not {}", option, conditions_.*member, ours.*member));
  };
  if (conditions_.model_folder != ours.model_folder) check("--model", &Conditions::model);
  check("--task", &Conditions::task);
  check("--language", &Conditions::requested_language);
  check("--normalizer", &Conditions::requested_normalizer);
  check("--max-length", &Conditions::max_length);
  check("--beam-size", &Conditions::beam_size);
  if (!differences.empty()) refuse(fmt::format("it was run with {}", fmt::join(differences, "; ")));
}

void StoredRun::check_clips(const Dataset& dataset) const {
  if (std::ssize(clips_) != dataset.size()) {
    refuse(fmt::format("it has {} clips, and this run has {}", clips_.size(), dataset.size()));
  }
  const auto reader = dataset.read();
  for (size_t i = 0; i < clips_.size(); ++i) {
    const Clip clip = reader->next().value();
    const std::string name = clip_name(clip);
    if (clips_[i].name != name) refuse(fmt::format("its clip {} is {}, not {}", i + 1, clips_[i].name, name));
    if (clips_[i].reference_crc32 != crc32_of(clip.text)) {
      refuse(fmt::format("its clip {}, {}, had another reference text", i + 1, name));
    }
  }
}

void StoredRun::check_has_loss() const {
  if (!loss_) refuse("it has no loss, which --max-loss-increase needs");
}

void StoredRun::refuse(const std::string& cause) const {
  throw std::runtime_error(fmt::format("cannot compare to {}: {}", file_.native(), cause));
}

}  // namespace ws
