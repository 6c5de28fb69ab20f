#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace attend {

// A Python value, as a pickle describes it.
struct Pickled {
  std::string_view text;  // a string, or the name of a class or function without its module
  int64_t number = 0;
  std::vector<const Pickled*> items;   // of a tuple or list; of a dict, keys and values in turn
  const Pickled* arguments = nullptr;  // if this is the result of calling the function `text`
  const Pickled* state = nullptr;      // of an object: the dict of its attributes

  // A dict's value or an object's attribute; null if there is none.
  const Pickled* find(std::string_view key) const;
};

// Reads the pickles that torch.save writes. It runs nothing: a call is only written down.
// LibTorch's own reader refuses a state dict, and the format of PyTorch before 1.6.
class Unpickler {
 public:
  // `bytes` must outlive this. `origin` names them in messages.
  Unpickler(std::string_view bytes, std::string origin)
      : rest_(bytes), origin_(std::move(origin)) {}

  const Pickled& next();  // reads a pickle; the result lives as long as the Unpickler
  // These two read the raw bytes between or after pickles. A number is little-endian.
  std::string_view take(uint64_t bytes);
  uint64_t take_number(size_t bytes);

  // The objects that the pickles read so far refer to but do not hold: for torch.save, the
  // storages.
  const std::vector<const Pickled*>& persistent_ids() const { return persistent_ids_; }

  const Pickled& item(const Pickled& sequence, size_t index) const;
  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  void apply(unsigned char opcode);
  void push(Pickled value) { stack_.push_back(&values_.emplace_back(std::move(value))); }
  Pickled& top();
  std::vector<const Pickled*> pop(size_t count);
  std::vector<const Pickled*> pop_to_mark();
  void append(const std::vector<const Pickled*>& items);
  void recall(uint64_t key);
  std::string_view take_line();

  std::string_view rest_;
  std::string origin_;
  std::deque<Pickled> values_;
  std::vector<Pickled*> stack_;
  std::vector<size_t> marks_;
  std::vector<const Pickled*> persistent_ids_;
  std::map<uint64_t, Pickled*> memo_;
};

}  // namespace attend
