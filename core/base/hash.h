#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace attend {

// XXH3 with 64 bits, as 16 hex digits: what `xxhsum -H3` prints.
class Hasher {
 public:
  Hasher();

  void add(const void* data, size_t bytes);
  void add(std::string_view text) { add(text.data(), text.size()); }
  template <class T>
  void add(std::span<T> values) {
    add(values.data(), values.size_bytes());
  }

  std::string hex() const;

 private:
  struct Free {
    void operator()(XXH3_state_s* state) const;
  };
  std::unique_ptr<XXH3_state_s, Free> state_;
};

// Hasher's hash in one call, as a number.
uint64_t hash64(std::string_view bytes);
template <class T>
uint64_t hash64(std::span<T> values) {
  return hash64(
      std::string_view(reinterpret_cast<const char*>(values.data()), values.size_bytes()));
}

std::string hash_file(const std::filesystem::path& file);

}  // namespace attend
