// Trials as text, as JSON and as a page.
#pragma once

#include <optional>
#include <span>

#include "csrc/tune/plan.h"

namespace ws::tune {

// Such as "2 threads, batch size 8, encoder batch size 1".
std::string describe(const Setting& setting);
// Such as "p95".
std::string percentile_name(const Goal& goal);
// Its setting, its load and its latency, as a sentence.
std::string describe(const Goal& goal, const Record& record);

// The table that grows on the terminal.
std::string heading_line(const Goal& goal);
std::string record_line(const Goal& goal, const Record& record);

nlohmann::ordered_json to_json(const Setting& setting);
nlohmann::ordered_json to_json(const Record& record);

// Throughput against latency, and the table. `findings` are paragraphs.
std::string format_page(const Goal& goal, std::span<const Record> records, const std::optional<Record>& winner,
                        std::span<const std::string> findings);

}  // namespace ws::tune
