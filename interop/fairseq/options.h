#pragma once

#include <ranges>

#include "interop/files/pickle.h"

namespace attend {

// The options in a checkpoint. fairseq up to 0.10 stores its command line, and later releases a
// `section` each for "model" and "task". An absent option reads as None: no text, and the number 0.
class FairseqOptions {
 public:
  FairseqOptions(const Pickled& checkpoint, const char* section)
      : options_(find(find(&checkpoint, "cfg"), section)) {
    if (options_ == nullptr) options_ = checkpoint.find("args");
  }

  const Pickled& operator[](std::string_view key) const {
    static const Pickled none;
    const Pickled* value = find(options_, key);
    // A model that was configured through Hydra has a section for each stack.
    if (const size_t gap = key.find('_'); value == nullptr && gap != key.npos)
      value = find(find(options_, key.substr(0, gap)), key.substr(gap + 1));
    return value != nullptr ? *value : none;
  }

  // A list of strings, or one string with commas.
  std::vector<std::string> list(std::string_view key) const {
    std::vector<std::string> items;
    for (const Pickled* item : (*this)[key].items) items.emplace_back(unwrapped(item)->text);
    for (const auto& item : std::views::split((*this)[key].text, ','))
      items.emplace_back(item.begin(), item.end());
    return items;
  }

 private:
  // OmegaConf wraps a dict or a list as `_content`, and any other value as `_val`.
  static const Pickled* unwrapped(const Pickled* value) {
    if (value == nullptr || value->state == nullptr) return value;
    const Pickled* inner =
        value->find("_content") != nullptr ? value->find("_content") : value->find("_val");
    return inner != nullptr ? inner : value;
  }

  static const Pickled* find(const Pickled* in, std::string_view key) {
    return in != nullptr ? unwrapped(in->find(key)) : nullptr;
  }

  const Pickled* options_;
};

}  // namespace attend
