#include "interop/files/pickle.h"

#include <cstring>

#include "core/base/errors.h"

namespace attend {

const Pickled* Pickled::find(std::string_view key) const {
  const std::vector<const Pickled*>& entries =
      state != nullptr && items.empty() ? state->items : items;
  for (size_t i = 0; i + 1 < entries.size(); i += 2) {
    if (entries[i]->text == key) return entries[i + 1];
  }
  return nullptr;
}

const Pickled& Unpickler::next() {
  constexpr unsigned char kStop = '.';
  memo_.clear();
  for (auto opcode = take_number(1); opcode != kStop; opcode = take_number(1)) apply(opcode);
  return *pop(1).front();
}

// The names are those of Python's pickletools.
void Unpickler::apply(unsigned char opcode) {
  // clang-format off
  switch (opcode) {
    case 0x80: take(1); break;                                                  // PROTO
    case 0x95: take(8); break;                                                  // FRAME
    case '(': marks_.push_back(stack_.size()); break;                           // MARK
    case '}': case ']': case ')': case 'N': case 0x89: push({}); break;         // EMPTY_*, NONE, NEWFALSE
    case 0x88: push({.number = 1}); break;                                      // NEWTRUE
    case 'K': push({.number = static_cast<uint8_t>(take_number(1))}); break;    // BININT1
    case 'M': push({.number = static_cast<uint16_t>(take_number(2))}); break;   // BININT2
    case 'J': push({.number = static_cast<int32_t>(take_number(4))}); break;    // BININT
    case 0x8a: push({.text = take(take_number(1))}); break;                     // LONG1, as bytes
    case 'G': push({.text = take(8)}); break;                                   // BINFLOAT, as bytes
    case 0x8c: push({.text = take(take_number(1))}); break;                     // SHORT_BINUNICODE
    case 'X': push({.text = take(take_number(4))}); break;                      // BINUNICODE
    case 'c': take_line(); push({.text = take_line()}); break;                  // GLOBAL
    case 0x93: push({.text = pop(2).back()->text}); break;                      // STACK_GLOBAL
    case 0x85: case 0x86: case 0x87: push({.items = pop(opcode - 0x84)}); break;  // TUPLE1 to 3
    case 't': push({.items = pop_to_mark()}); break;                            // TUPLE
    case 'a': append(pop(1)); break;                                            // APPEND
    case 's': append(pop(2)); break;                                            // SETITEM
    case 'e': case 'u': append(pop_to_mark()); break;                           // APPENDS, SETITEMS
    case 'q': memo_[take_number(1)] = &top(); break;                            // BINPUT
    case 'r': memo_[take_number(4)] = &top(); break;                            // LONG_BINPUT
    case 0x94: memo_.emplace(memo_.size(), &top()); break;                      // MEMOIZE
    case 'h': recall(take_number(1)); break;                                    // BINGET
    case 'j': recall(take_number(4)); break;                                    // LONG_BINGET
    case 'b': { const Pickled* state = pop(1)[0]; top().state = state; break; }  // BUILD
    case 'Q': persistent_ids_.push_back(&top()); break;                         // BINPERSID
    case 'R': case 0x81: {                                                      // REDUCE, NEWOBJ
      const std::vector<const Pickled*> call = pop(2);
      push({.text = call[0]->text, .arguments = call[1]});
      break;
    }
    default: refuse(fmt::format("the pickle opcode {:#04x} is not one that attend reads", opcode));
  }
  // clang-format on
}

std::string_view Unpickler::take(uint64_t bytes) {
  if (bytes > rest_.size()) refuse("it ends early");
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(bytes);
  return taken;
}

uint64_t Unpickler::take_number(size_t bytes) {
  uint64_t number = 0;
  std::memcpy(&number, take(bytes).data(), bytes);
  return number;
}

std::string_view Unpickler::take_line() {
  const std::string_view line = take(rest_.find('\n'));
  take(1);
  return line;
}

Pickled& Unpickler::top() {
  if (stack_.empty()) refuse("a value is missing");
  return *stack_.back();
}

std::vector<const Pickled*> Unpickler::pop(size_t count) {
  if (count > stack_.size()) refuse("a value is missing");
  std::vector<const Pickled*> values(stack_.end() - count, stack_.end());
  stack_.resize(stack_.size() - count);
  return values;
}

std::vector<const Pickled*> Unpickler::pop_to_mark() {
  if (marks_.empty() || marks_.back() > stack_.size()) refuse("a mark is missing");
  const size_t count = stack_.size() - marks_.back();
  marks_.pop_back();
  return pop(count);
}

void Unpickler::append(const std::vector<const Pickled*>& items) {
  top().items.insert(top().items.end(), items.begin(), items.end());
}

void Unpickler::recall(uint64_t key) {
  if (!memo_.contains(key)) refuse("a value is missing");
  stack_.push_back(memo_[key]);
}

const Pickled& Unpickler::item(const Pickled& sequence, size_t index) const {
  if (index >= sequence.items.size()) refuse("a value is missing");
  return *sequence.items[index];
}

void Unpickler::refuse(std::string_view reason) const {
  throw InputError("{} is damaged, or is not a model from torch.save: {}", origin_, reason);
}

}  // namespace attend
