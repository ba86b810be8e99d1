#include "csrc/hub/settings.h"

#include <pwd.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <stdexcept>

#include "csrc/hub/hub.h"

namespace ws::hub {
namespace {

namespace fs = std::filesystem;

// The first of these variables that is set and not empty.
std::string variable(std::initializer_list<const char*> names, const std::string& otherwise = "") {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return otherwise;
}

bool is_true(const std::string& value) {
  return std::ranges::any_of(std::initializer_list<const char*>{"1", "on", "yes", "true"},
                             [&](const char* word) { return strcasecmp(value.c_str(), word) == 0; });
}

fs::path home_folder() {
  if (std::string home = variable({"HOME"}); !home.empty()) return home;
  if (const passwd* user = getpwuid(getuid())) return user->pw_dir;
  throw std::runtime_error("there is no home folder to keep downloads in: set HF_HOME");
}

fs::path path_variable(std::initializer_list<const char*> names, const fs::path& otherwise) {
  const std::string path = variable(names, otherwise);
  if (path == "~") return home_folder();
  return path.starts_with("~/") ? home_folder() / path.substr(2) : fs::path(path);
}

long seconds_variable(const char* name, long otherwise) {
  constexpr long kDay = 86'400;  // libcurl rejects time-outs of more than a few weeks.
  const long seconds = std::strtol(variable({name}).c_str(), nullptr, 10);
  return seconds > 0 ? std::min(seconds, kDay) : otherwise;
}

std::string find_token(const fs::path& hf_home) {
  if (is_true(variable({"HF_HUB_DISABLE_IMPLICIT_TOKEN"}))) return "";
  std::string token = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  if (token.empty()) std::ifstream(path_variable({"HF_TOKEN_PATH"}, hf_home / "token")) >> token;
  std::erase_if(token, [](unsigned char c) { return c <= ' '; });
  return token;
}

}  // namespace

Settings Settings::from_environment() {
  const fs::path hf_home = path_variable({"HF_HOME"}, variable({"XDG_CACHE_HOME"}, "~/.cache") + "/huggingface");
  Settings settings;
  settings.cache = fs::absolute(path_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, hf_home / "hub"));
  settings.endpoint = variable({"HF_ENDPOINT"}, "https://huggingface.co");
  while (settings.endpoint.ends_with('/')) settings.endpoint.pop_back();
  settings.token = find_token(hf_home);
  settings.ca_bundle = variable({"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"});
  settings.offline = is_true(variable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}));
  settings.metadata_timeout_seconds = seconds_variable("HF_HUB_ETAG_TIMEOUT", settings.metadata_timeout_seconds);
  settings.stall_timeout_seconds = seconds_variable("HF_HUB_DOWNLOAD_TIMEOUT", settings.stall_timeout_seconds);
  return settings;
}

}  // namespace ws::hub

std::filesystem::path ws::user_cache_folder() { return absolute(hub::path_variable({"XDG_CACHE_HOME"}, "~/.cache")); }
