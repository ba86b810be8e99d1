#include "csrc/cli/transcribe/command_line.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <deque>

#include "csrc/cli/transcribe/assignment.h"
#include "csrc/config/config.h"

namespace ws::cli {
namespace {

// getopt_long's view of the table. CLI11 takes no abbreviations, and splits a file name such as "[a,b]".
class LongOptions {
 public:
  LongOptions() {
    for (const OptionGroup& group : option_groups()) {
      for (const Option& known : group.options) add(known);
    }
    entries_.push_back({"help", no_argument, nullptr, 'h'});
    entries_.push_back({});
  }

  int next(std::vector<char*>& argv) const {
    return getopt_long(static_cast<int>(argv.size()), argv.data(), letters_.c_str(), entries_.data(), nullptr);
  }

  const Option* find(int code) const {
    if (code >= kFirstCode) return options_[code - kFirstCode];
    const auto found = std::ranges::find(options_, code, &Option::letter);
    return found == options_.end() ? nullptr : *found;
  }

 private:
  static constexpr int kFirstCode = 256;

  void add(const Option& known) {
    const int code = kFirstCode + static_cast<int>(options_.size());
    options_.push_back(&known);
    if (known.letter != 0) letters_ += {known.letter, ':'};
    for (const char separator : {'_', '-'}) {
      std::string& name = names_.emplace_back(known.name);
      std::ranges::replace(name, '_', separator);
      entries_.push_back(
          {name.c_str(), known.value == Option::kBoolean ? optional_argument : required_argument, nullptr, code});
    }
  }

  std::string letters_ = "-:h";  // files come in their order, and errors are ours to word
  std::vector<const Option*> options_;
  std::deque<std::string> names_;
  std::vector<option> entries_;
};

void check(const CommandLine& line) {
  const Settings& settings = line.settings;
  if (line.inputs.empty() && settings.manifests.empty()) {
    throw UsageError("give at least one file or folder, or - for standard input");
  }
  if (settings.output_dir.empty()) throw UsageError("--output_dir is empty");
  if (settings.writes_to_stdout() && settings.item.formats.size() > 1) {
    throw UsageError("standard output takes one format: choose it with --output_format");
  }
}

CommandLine parse(const std::vector<std::string>& defaults, std::vector<std::string> arguments) {
  constexpr int kFile = 1;
  const LongOptions options;
  arguments.insert(arguments.begin(), defaults.begin(), defaults.end());
  arguments.insert(arguments.begin(), "transcribe");
  std::vector<char*> argv(arguments.size());
  std::ranges::transform(arguments, argv.begin(), [](std::string& argument) { return argument.data(); });

  CommandLine line;
  std::vector<Assignment> assignments;
  optind = 0;  // starts afresh
  while (true) {
    const int position = std::max(optind, 1);
    const int code = options.next(argv);
    if (code == -1) break;
    if (code == 'h') return {.wants_help = true};
    if (code == ':') throw UsageError(fmt::format("{} needs a value", argv[position]));
    if (code == kFile) {
      line.inputs.emplace_back(optarg);
      continue;
    }
    const Option* option = options.find(code);
    if (option == nullptr) throw UsageError(fmt::format("unknown or ambiguous option {}", argv[position]));
    // A switch may have its value as the next word, or none.
    const char* value = optarg;
    if (value == nullptr)
      value = optind < std::ssize(argv) && Value(argv[optind]).is_boolean() ? argv[optind++] : "True";
    // argparse also takes -f=srt.
    if (code == option->letter && value == argv[position] + 2 && *value == '=') ++value;
    assignments.push_back({option, Value(value)});
  }
  line.inputs.insert(line.inputs.end(), argv.begin() + optind, argv.end());  // those after "--"
  assign(line.settings, assignments, "--");
  check(line);
  return line;
}

}  // namespace

CommandLine parse_command_line(const std::vector<std::string>& arguments, std::vector<std::string> defaults) {
  CommandLine line = parse(defaults, arguments);
  if (!line.settings.config) return line;
  try {
    std::ranges::copy(config_arguments(*line.settings.config), std::back_inserter(defaults));
    return parse(defaults, arguments);
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace ws::cli
