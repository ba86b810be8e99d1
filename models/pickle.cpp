#include "models/pickle.h"

#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>

namespace ws {
namespace {

using Value = PickledValue;
using Values = std::vector<const Value*>;

// The names are those of Python's pickletools.
enum Opcode : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kNewObj = 0x81,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kShortBinUnicode = 0x8c,
  kEmptySet = 0x8f,
  kAddItems = 0x90,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
};

// Real names and argument lists are far shorter. A call copies both, so this keeps memory in step with the file.
constexpr size_t kMaxCallSize = 256;

void require(bool holds) {
  if (!holds) throw std::runtime_error("its pickle is damaged");
}

class Machine {
 public:
  Machine(std::string_view bytes, std::deque<Value>& values) : rest_(bytes), values_(values) {}

  const Value* run() {
    for (auto opcode = number<uint8_t>(); opcode != kStop; opcode = number<uint8_t>()) execute(opcode);
    return pop();
  }

 private:
  void execute(uint8_t opcode) {
    switch (opcode) {
      case kProto:
        take(1);
        return;
      case kFrame:
        take(8);
        return;
      case kMark:
        return marks_.push_back(stack_.size());
      case kBinPersId:
        return;
      case kBuild:
        pop();
        return;

      case kNone:
      case kNewTrue:
      case kNewFalse:
        return push({});
      case kBinFloat:
        return skip(8);
      case kShortBinBytes:
        return skip(number<uint8_t>());
      case kBinBytes:
        return skip(number<uint32_t>());
      case kBinInt:
        return push({Value::kInteger, number<int32_t>()});
      case kBinInt1:
        return push({Value::kInteger, number<uint8_t>()});
      case kBinInt2:
        return push({Value::kInteger, number<uint16_t>()});
      case kLong1:
        return push_long(take(number<uint8_t>()));
      case kBinUnicode:
        return push_text(Value::kText, take(number<uint32_t>()));
      case kShortBinUnicode:
        return push_text(Value::kText, take(number<uint8_t>()));

      case kEmptyDict:
        return push({Value::kMapping});
      case kEmptyList:
      case kEmptySet:
      case kEmptyTuple:
        return push({Value::kSequence});
      case kTuple:
        return push({.kind = Value::kSequence, .items = pop_to_mark()});
      case kTuple1:
      case kTuple2:
      case kTuple3:
        return push({.kind = Value::kSequence, .items = pop_last(opcode - kTuple1 + 1)});
      case kAppend:
        return extend(&Value::items, pop_last(1));
      case kAppends:
      case kAddItems:
        return extend(&Value::items, pop_to_mark());
      case kSetItem:
        return extend(&Value::entries, pop_last(2));
      case kSetItems:
        return extend(&Value::entries, pop_to_mark());

      case kGlobal: {
        const std::string_view module = line();
        return push_name(module, line());
      }
      case kStackGlobal: {
        const Values parts = pop_last(2);
        return push_name(parts[0]->text, parts[1]->text);
      }
      case kReduce:
      case kNewObj:
        return push_call(pop_last(2));

      case kBinPut:
        return remember(number<uint8_t>());
      case kLongBinPut:
        return remember(number<uint32_t>());
      case kMemoize:
        return remember(memo_.size());
      case kBinGet:
        return recall(number<uint8_t>());
      case kLongBinGet:
        return recall(number<uint32_t>());
      default:
        throw std::runtime_error("its pickle has the unsupported opcode " + std::to_string(opcode));
    }
  }

  std::string_view take(size_t count) {
    require(count <= rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <class Number>
  Number number() {
    Number value{};
    take(sizeof(value)).copy(reinterpret_cast<char*>(&value), sizeof(value));
    return value;
  }

  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  void push(Value value) { stack_.push_back(&values_.emplace_back(std::move(value))); }
  void push_text(Value::Kind kind, std::string_view text) { push({.kind = kind, .text = std::string(text)}); }

  void skip(size_t count) {
    take(count);
    push({});
  }

  void push_long(std::string_view bytes) {
    if (bytes.size() > sizeof(int64_t)) return push({});
    int64_t value = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    push({Value::kInteger, value});
  }

  void push_name(std::string_view module, std::string_view name) {
    require(module.size() + name.size() < kMaxCallSize);
    push_text(Value::kName, std::string(module) + "." + std::string(name));
  }

  void push_call(const Values& function_and_arguments) {
    const Value& function = *function_and_arguments[0];
    const Values& arguments = function_and_arguments[1]->items;
    if (function.kind != Value::kName || arguments.size() > kMaxCallSize) return push({});
    push({.kind = Value::kCall, .text = function.text, .items = arguments});
  }

  Value* top() const {
    require(!stack_.empty());
    return stack_.back();
  }

  const Value* pop() { return pop_last(1)[0]; }

  Values pop_last(size_t count) {
    require(count <= stack_.size());
    Values last(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return last;
  }

  Values pop_to_mark() {
    require(!marks_.empty());
    const size_t mark = marks_.back();
    marks_.pop_back();
    return pop_last(stack_.size() - mark);
  }

  void extend(Values Value::* member, const Values& more) {
    require(member == &Value::items || more.size() % 2 == 0);
    Values& values = top()->*member;
    values.insert(values.end(), more.begin(), more.end());
  }

  void remember(size_t index) { memo_[index] = top(); }

  void recall(size_t index) {
    require(memo_.contains(index));
    stack_.push_back(memo_[index]);
  }

  std::string_view rest_;
  std::deque<Value>& values_;
  std::vector<Value*> stack_;
  std::vector<size_t> marks_;
  std::map<size_t, Value*> memo_;
};

}  // namespace

const PickledValue* PickledValue::find(std::string_view key) const {
  for (size_t i = 0; i < entries.size(); i += 2) {
    if (entries[i]->kind == kText && entries[i]->text == key) return entries[i + 1];
  }
  return nullptr;
}

Pickle::Pickle(std::string_view bytes) : root_(Machine(bytes, values_).run()) {}

}  // namespace ws
