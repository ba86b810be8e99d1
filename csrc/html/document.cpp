#include "csrc/html/document.h"

#include <fmt/format.h>

#include "csrc/html/escape.h"

namespace ws {
namespace {

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --page: #fff; --ink: #1c2026; --dim: #5b6470; --rule: #d9dde3; --c0: #1668c1;
  --c1: #c2570c; --lost: #fde1df; --added: #fdf0c4; }
@media (prefers-color-scheme: dark) {
  :root { --page: #15181c; --ink: #e4e7eb; --dim: #9ba4b0; --rule: #363c45; --c0: #6aaef7; --c1: #f5a163;
    --lost: #5c2826; --added: #54470f; }
}
body { max-width: 62rem; margin: 0 auto; padding: 1rem; background: var(--page); color: var(--ink);
  font: 16px/1.5 system-ui, sans-serif; }
h1, h3, p, .pair, dd { overflow-wrap: anywhere; }
h1 { font-size: clamp(1.1rem, 3vw, 1.35rem); margin: .5rem 0; }
h2 { font-size: 1.15rem; margin: 2rem 0 .25rem; }
h3 { font-size: .95rem; margin: 0 0 .4rem; }
p { margin: .4rem 0; }
.dim, h3 span, summary, dt { color: var(--dim); font-size: .9rem; font-weight: normal; }
summary { cursor: pointer; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); gap: 0 3rem; }
.wide { overflow-x: auto; margin: .5rem 0; }
table { border-collapse: collapse; width: 100%; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem 0 .15rem .8rem; border-bottom: 1px solid var(--rule); text-align: right; }
th:first-child, td:first-child { padding-left: 0; text-align: left; }
td:first-child { min-width: 5rem; }
td + td { white-space: nowrap; }
.c0 { color: var(--c0); }
.c1 { color: var(--c1); }
.c2 { color: var(--dim); }
.bars { display: grid; grid-template-columns: auto 1fr auto; gap: .4rem .7rem; align-items: center; margin: .8rem 0;
  font-size: .9rem; font-variant-numeric: tabular-nums; }
.bars > :nth-child(3n) { text-align: right; }
.bar { height: 1.2rem; min-width: 1px; background: currentColor; }
.chart { display: block; width: 100%; max-width: 32rem; margin-top: .6rem; }
.chart text { font-size: 13px; fill: var(--dim); }
circle { fill: currentColor; }
.grid { stroke: var(--rule); }
.line { fill: none; stroke: currentColor; stroke-width: 2; }
.dashed { stroke-dasharray: 5 4; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; margin: .3rem 0; padding: 0; list-style: none; font-size: .9rem; }
article { padding: .8rem 0; border-top: 1px solid var(--rule); }
.edits { display: flex; flex-wrap: wrap; gap: .7rem .4rem; }
.pair { display: grid; align-content: start; max-width: 100%; white-space: pre-wrap; }
.pair > * { min-height: 1.5em; text-decoration: none; }
.pair > span + span { color: var(--dim); }
del, ins { padding: 0 .2rem; border-radius: 3px; text-decoration: none; }
del { background: var(--lost); }
ins { background: var(--added); }
dl, dd { margin: 0; }
)css";

}  // namespace

std::string html_document(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1>
{2}</body></html>
)",
                     escape_html(title), kStyle, body);
}

std::string html_table(const std::vector<std::vector<std::string>>& rows) {
  std::string out = R"(<div class="wide"><table>)";
  for (const auto& row : rows) {
    if (row.empty()) continue;
    out += "<tr>";
    const char* tag = &row == &rows.front() ? "th" : "td";
    for (const std::string& cell : row) out += fmt::format("<{0}>{1}</{0}>", tag, escape_html(cell));
    out += "</tr>\n";
  }
  return out + "</table></div>";
}

}  // namespace ws
