// Reads a Python pickle as plain data. A call in it is only recorded, so no file can run code.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace ws {

struct PickledValue {
  enum class Kind { kOther, kInteger, kText, kSequence, kMapping, kName, kCall };
  using enum Kind;

  Kind kind = kOther;
  int64_t integer = 0;
  std::string text;                          // of a name or a call: "module.function"
  std::vector<const PickledValue*> items;    // of a sequence, or the arguments of a call
  std::vector<const PickledValue*> entries;  // key, value, key, value: of a mapping, or of a call that makes one

  // The value under a key that is text, or null.
  const PickledValue* find(std::string_view key) const;
};

// Values may be shared and may form cycles. A persistent id appears as the value that it wraps.
class Pickle {
 public:
  // Takes the binary protocols, 2 to 5. Throws std::runtime_error with the cause.
  explicit Pickle(std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const PickledValue& root() const { return *root_; }

 private:
  std::deque<PickledValue> values_;
  const PickledValue* root_;
};

}  // namespace ws
