#pragma once

#include <string_view>

namespace ws::server {

// page.html
extern const std::string_view kPage;

}  // namespace ws::server
