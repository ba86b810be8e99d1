// A model folder that is put together from files that lie elsewhere.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace ws::hub {

struct LinkedFolder {
  std::map<std::string, std::filesystem::path> links;
  std::map<std::string, std::string> texts;

  // In the user's cache, under a name that depends on all of the above. Processes may do this at once.
  std::filesystem::path create() const;
};

}  // namespace ws::hub
