#pragma once

#include <fmt/format.h>
#include <fmt/std.h>

#include <stdexcept>
#include <utility>

namespace attend {

enum ExitStatus : int { kDone = 0, kFailed = 1, kBadInput = 2, kInterrupted = 75 };

// Something went wrong that the user did not cause: a full disk, a dead rank. The message is all
// that they see, so it says where, what was found, what was expected and what to do.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The user can mend it: a wrong flag, key or file.
class InputError : public Error {
 public:
  using Error::Error;
};

// A file from a later release, which must not be taken for a damaged one.
class NewerFormatError : public InputError {
 public:
  using InputError::InputError;
};

// LibTorch's messages go on with a stack trace, which is left out.
inline std::string message_of(const std::exception& error) {
  const std::string_view message = error.what();
  return std::string(message.substr(0, message.find("\nException raised from")));
}

inline ExitStatus exit_status_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kFailed;
}

}  // namespace attend
