// A self-contained page that runs no script, and the plain blocks that it is made of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ws {

// `body` is HTML.
std::string html_document(std::string_view title, std::string_view body);

// The first row is the heading. Empty rows are left out.
std::string html_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace ws
