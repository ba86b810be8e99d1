#include "csrc/server/form.h"

#include <fmt/format.h>

#include "csrc/server/connection.h"
#include "csrc/server/refusal.h"

namespace ws::server {
namespace {

constexpr int64_t kMostTextBytes = kMegabyte;  // of all fields but the file
constexpr size_t kMostFields = 1000;

Refusal too_large(const Options& options) {
  return {413, "file_too_large", fmt::format("the file is larger than the limit of {} MB", options.max_upload_mb),
          "file"};
}

}  // namespace

void check_form_headers(const httplib::Request& request, const Options& options) {
  const uint64_t most = options.max_upload_bytes() + kMostTextBytes;
  if (request.get_header_value_u64("Content-Length") > most) throw too_large(options);
  if (!request.is_multipart_form_data()) {
    throw Refusal(400, "invalid_form", "the body must be multipart/form-data, as from curl -F file=@talk.mp3");
  }
  if (request.get_header_value("Content-Encoding", "identity") != "identity") {
    throw Refusal(415, "invalid_form", "the body must not have a Content-Encoding");
  }
}

Form read_form(const httplib::ContentReader& reader, Connection& connection, const Options& options) {
  Form form;
  std::string* field = nullptr;  // that is arriving, unless it is the file
  int64_t file_bytes = 0;
  int64_t text_bytes = 0;
  const auto add_text = [&](size_t count) {
    text_bytes += static_cast<int64_t>(count);
    if (text_bytes <= kMostTextBytes && form.fields.size() <= kMostFields) return;
    throw Refusal(
        413, "form_too_large",
        fmt::format("beside 'file', the form may have {} fields and {} MB", kMostFields, kMostTextBytes / kMegabyte));
  };
  const auto begin_part = [&](const httplib::FormData& part) {
    if (part.name != "file") {
      field = &form.fields.emplace(part.name.substr(0, part.name.find('[')), "")->second;
      add_text(part.name.size());
      return true;
    }
    if (form.file) throw Refusal(400, "invalid_value", "send one file in a request", "file");
    field = nullptr;
    form.file.emplace("an upload");
    form.file_name = part.filename;
    return true;
  };
  const auto add_bytes = [&](const char* bytes, size_t count) {
    connection.renew_allowance();
    if (field != nullptr) {
      add_text(count);
      field->append(bytes, count);
      return true;
    }
    file_bytes += static_cast<int64_t>(count);
    if (file_bytes > options.max_upload_bytes()) throw too_large(options);
    form.file->append({bytes, count});
    return true;
  };
  if (reader(begin_part, add_bytes)) return form;
  if (!connection.is_peer_alive()) throw Refusal(kClientLeft, "client_left", "the upload was cut off");
  throw Refusal(400, "invalid_form", "the multipart body is malformed, or lacks the boundary that Content-Type names");
}

}  // namespace ws::server
