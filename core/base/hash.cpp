#include "core/base/hash.h"

#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

#include "core/base/errors.h"

namespace attend {

Hasher::Hasher() : state_(XXH3_createState()) {
  XXH3_64bits_reset(state_.get());
}

void Hasher::Free::operator()(XXH3_state_s* state) const {
  XXH3_freeState(state);
}

void Hasher::add(const void* data, size_t bytes) {
  XXH3_64bits_update(state_.get(), data, bytes);
}

std::string Hasher::hex() const {
  return fmt::format("{:016x}", XXH3_64bits_digest(state_.get()));
}

uint64_t hash64(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string hash_file(const std::filesystem::path& file) {
  std::ifstream input(file, std::ios::binary);
  std::vector<char> block(1 << 20);
  Hasher hasher;
  while (input) {
    input.read(block.data(), std::ssize(block));
    hasher.add(block.data(), input.gcount());
  }
  if (!input.eof()) throw Error("cannot read {}: {}", file, std::strerror(errno));
  return hasher.hex();
}

}  // namespace attend
