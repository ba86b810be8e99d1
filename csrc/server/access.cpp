#include "csrc/server/access.h"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <memory>

#include "csrc/datasets/cells.h"
#include "csrc/server/refusal.h"

namespace ws::server {
namespace {

using datasets::to_lower;
using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

// None for an unknown name.
Addresses resolve(const std::string& host, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  return {getaddrinfo(host.c_str(), nullptr, &hints, &found) == 0 ? found : nullptr, freeaddrinfo};
}

bool is_loopback(const addrinfo* entry) {
  if (entry == nullptr) return false;
  const bool is_local =
      entry->ai_family == AF_INET
          ? ntohl(reinterpret_cast<const sockaddr_in*>(entry->ai_addr)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
          : IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(entry->ai_addr)->sin6_addr);
  return is_local && (entry->ai_next == nullptr || is_loopback(entry->ai_next));
}

// Asks no name server.
bool names_this_machine(const std::string& host_and_port, const Options& options) {
  const std::string host =
      to_lower(host_and_port.starts_with('[') ? host_and_port.substr(1, host_and_port.find(']') - 1)
                                              : host_and_port.substr(0, host_and_port.find(':')));
  return host.empty() || host == "localhost" || host == to_lower(options.host) || resolve(host, AI_NUMERICHOST);
}

bool bears_key(const std::string& authorization, const std::string& key) {
  constexpr std::string_view kScheme = "bearer ";
  if (to_lower(authorization.substr(0, kScheme.size())) != kScheme) return false;
  const std::string_view given = datasets::trim(std::string_view(authorization).substr(kScheme.size()));
  return given.size() == key.size() && CRYPTO_memcmp(given.data(), key.data(), key.size()) == 0;
}

}  // namespace

void check_exposure(const Options& options) {
  // httplib decodes percent signs in headers.
  if (!std::ranges::all_of(options.api_key,
                           [](char letter) { return letter > ' ' && letter <= '~' && letter != '%'; })) {
    throw std::runtime_error("the API key must be printable ASCII without spaces or percent signs");
  }
  const Addresses addresses = resolve(options.host, 0);
  if (!addresses) throw std::runtime_error(fmt::format("--host: '{}' is not an address or a known name", options.host));
  if (is_loopback(addresses.get()) || !options.api_key.empty() || options.open_to_all) return;
  throw std::runtime_error(fmt::format(
      "other machines can reach {}: set --api-key or WHISPER_STATIC_API_KEY, or let anyone in with --no-api-key",
      options.host));
}

void check_access(const Options& options, const Credentials& given) {
  if (!options.api_key.empty()) {
    if (bears_key(given.authorization, options.api_key)) return;
    throw Refusal(401, "invalid_api_key",
                  given.authorization.empty() ? "send the API key in the header 'Authorization: Bearer KEY'"
                                              : "the API key is wrong");
  }
  // Any web page can make a browser post to loopback, and can read the answer by pointing its own name there.
  const bool is_own_page = given.origin.empty() || to_lower(given.origin) == "http://" + to_lower(given.host);
  if (options.open_to_all || (is_own_page && names_this_machine(given.host, options))) return;
  throw Refusal(403, "foreign_origin",
                "without an API key, the server answers no other site's pages and to no other name than localhost; "
                "behind a proxy, start it with --api-key or --no-api-key");
}

}  // namespace ws::server
