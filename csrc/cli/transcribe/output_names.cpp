#include "csrc/cli/transcribe/output_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace ws::cli {
namespace {

namespace fs = std::filesystem;
using Group = std::vector<Input*>;

// The groups of several inputs with one stem, without those whose stem may not change.
std::vector<Group> clashes(std::vector<Input>& inputs) {
  std::map<fs::path, Group> by_stem;
  for (Input& input : inputs) by_stem[input.stem].push_back(&input);
  std::vector<Group> groups;
  for (auto& [stem, group] : by_stem) {
    if (group.size() == 1) continue;
    std::erase_if(group, [](const Input* input) { return input->stem_is_chosen; });
    if (!group.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

fs::path folder_of(const Input& input) { return absolute(input.path).lexically_normal().parent_path(); }

void add_folders(const Group& group) {
  fs::path common = folder_of(*group.front());
  for (const Input* input : group) {
    while (*folder_of(*input).lexically_relative(common).begin() == "..") common = common.parent_path();
  }
  if (std::ranges::all_of(group, [&](const Input* input) { return folder_of(*input) == common; })) return;
  for (Input* input : group) {
    input->stem = (folder_of(*input).lexically_relative(common) / input->stem.filename()).lexically_normal();
  }
}

void add_extensions(const Group& group) {
  const auto is_like_first = [&](const Input* input) { return input->path.extension() == group[0]->path.extension(); };
  if (std::ranges::all_of(group, is_like_first)) return;
  for (Input* input : group) input->stem += input->path.extension();
}

void add_numbers(std::vector<Input>& inputs) {
  std::set<fs::path> taken;
  for (const Input& input : inputs) {
    if (input.stem_is_chosen && !taken.insert(input.stem).second) {
      throw UsageError(fmt::format("{}: an earlier line has the output '{}' too", input.origin, input.stem.string()));
    }
  }
  Group repeats;
  for (Input& input : inputs) {
    if (!input.stem_is_chosen && !taken.insert(input.stem).second) repeats.push_back(&input);
  }
  std::map<fs::path, int> last_numbers;
  for (Input* input : repeats) {
    const fs::path stem = input->stem;
    int& number = last_numbers.emplace(stem, 1).first->second;
    while (!taken.insert(input->stem).second) input->stem = fmt::format("{}-{}", stem.string(), ++number);
  }
}

}  // namespace

std::vector<size_t> make_stems_distinct(std::vector<Input>& inputs) {
  std::vector<fs::path> before(inputs.size());
  std::ranges::transform(inputs, before.begin(), &Input::stem);
  std::ranges::for_each(clashes(inputs), add_folders);
  std::ranges::for_each(clashes(inputs), add_extensions);
  add_numbers(inputs);
  std::vector<size_t> changed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].stem != before[i]) changed.push_back(i);
  }
  return changed;
}

}  // namespace ws::cli
