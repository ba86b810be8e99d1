#include "csrc/text/script.h"

#include <unicode/translit.h>

#include <array>
#include <memory>

#include "csrc/text/unicode.h"

namespace ws {
namespace {

unicode::Text converted(unicode::Text text, Script script) {
  // A transliterator belongs to one thread.
  thread_local std::array<std::unique_ptr<icu::Transliterator>, 2> converters;
  auto& converter = converters.at(static_cast<size_t>(script));
  if (!converter) {
    UErrorCode status = U_ZERO_ERROR;
    converter.reset(icu::Transliterator::createInstance(script == Script::kSimplified ? u"Hant-Hans" : u"Hans-Hant",
                                                        UTRANS_FORWARD, status));
    unicode::check(status, "load the tables of Chinese characters");
  }
  converter->transliterate(text);
  return text;
}

}  // namespace

std::string to_script(std::string_view text, Script script) {
  return unicode::to_utf8(converted(unicode::from_utf8(text), script));
}

void to_script(std::span<std::string> pieces, Script script) {
  unicode::Text whole;
  for (const std::string& piece : pieces) whole += unicode::from_utf8(piece);
  whole = converted(whole, script);
  // The tables replace characters one for one. The last piece takes the rest, so no text could be lost otherwise.
  int32_t start = 0;
  for (std::string& piece : pieces) {
    const int32_t end =
        &piece == &pieces.back() ? whole.length() : whole.moveIndex32(start, unicode::from_utf8(piece).countChar32());
    piece = unicode::to_utf8(whole.tempSubStringBetween(start, end));
    start = end;
  }
}

}  // namespace ws
