#pragma once

#include <fmt/format.h>
#include <fmt/std.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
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

// An error that the user can mend: a wrong flag, key or file.
class InputError : public Error {
 public:
  using Error::Error;
};

// A file from a later release, which must not be taken for a damaged one.
class NewerFormatError : public InputError {
 public:
  using InputError::InputError;
};

// A file that is there, and may well be whole, but that the system does not hand over now.
class UnreadableError : public InputError {
 public:
  using InputError::InputError;
};

// `reason` is an errno. Throws an InputError for a missing file, and otherwise an UnreadableError.
[[noreturn]] inline void fail_to_read(const std::filesystem::path& file, int reason) {
  const std::string message = fmt::format("cannot read {}: {}", file, std::strerror(reason));
  if (reason == ENOENT) throw InputError("{}", message);
  throw UnreadableError("{}", message);
}

// The error's message for the user, without the stack trace that LibTorch appends.
inline std::string message_of(const std::exception& error) {
  const std::string_view message = error.what();
  if (message == std::bad_alloc().what() || message.find("can't allocate memory") != message.npos) {
    return "this host is out of memory";
  }
  return std::string(message.substr(
      0, std::min(message.find("\nException raised from"), message.find("\nframe #"))));
}

inline ExitStatus exit_status_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kFailed;
}

}  // namespace attend
