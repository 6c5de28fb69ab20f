#pragma once

#include <fmt/ranges.h>

#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <string>

#include "core/base/errors.h"

namespace attend {

// The kinds of `Base` that a setting can name, each made from an `Argument`. A kind adds itself as
// the program starts, so that it needs no line in another source file: see docs/extending.md.
template <class Base, class Argument>
class Registry {
 public:
  template <class Kind>
  static bool add(const std::string& name) {
    makers()[name] = [](Argument argument) { return std::make_unique<Kind>(argument); };
    return true;
  }

  // Throws an InputError, which names the setting `key`, if no kind is called `name`.
  static std::unique_ptr<Base> make(std::string_view key, const std::string& name,
                                    Argument argument) {
    if (makers().contains(name)) return makers().at(name)(argument);
    throw InputError("{} has '{}', which this build of attend lacks. Those added to it are: [{}]",
                     key, name, fmt::join(makers() | std::views::keys, ", "));
  }

 private:
  static auto& makers() {
    static std::map<std::string, std::function<std::unique_ptr<Base>(Argument)>> all;
    return all;
  }
};

}  // namespace attend
