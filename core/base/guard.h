#pragma once

#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/base/log.h"

namespace attend {

// Refuses what is possible but is almost certainly a mistake, unless the user has given --force.
struct Guard {
  bool is_forced = false;

  // The message says what is wrong and how to cure it, and has no final period.
  template <class... Args>
  void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    const std::string message = fmt::format(format, std::forward<Args>(args)...);
    if (!is_forced) throw InputError("{}. If it is meant so, add --force", message);
    log::warn("{}", message);
  }
};

}  // namespace attend
