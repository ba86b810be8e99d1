// The multipart body of a request. The file goes to disk as it arrives.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "csrc/files/scratch_file.h"
#include "csrc/server/options.h"

namespace httplib {
class ContentReader;
struct Request;
}  // namespace httplib

namespace ws::server {

class Connection;

struct Form {
  std::multimap<std::string, std::string> fields;  // by name, without a closing "[]"
  std::optional<ScratchFile> file;
  std::string file_name;  // only ever quoted in errors
};

// What the headers alone show. Both throw Refusal.
void check_form_headers(const httplib::Request& request, const Options& options);
Form read_form(const httplib::ContentReader& reader, Connection& connection, const Options& options);

}  // namespace ws::server
