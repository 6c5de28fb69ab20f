#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/json_file.h"

namespace attend {

// What travels between the ranks is MessagePack.
inline std::string packed(const Json& json) {
  std::string bytes;
  Json::to_msgpack(json, bytes);
  return bytes;
}

// What translating needs of a job's ranks. This base class is a single process, which needs no MPI.
// The engine overrides it with calls to World.
class TranslationRanks {
 public:
  virtual ~TranslationRanks() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  // Runs `work` on every rank. If it throws on any rank, all ranks throw.
  virtual void together(const std::function<void()>& work) { work(); }
  // Returns rank 0's `text` on every rank.
  virtual std::string broadcast(std::string text) { return text; }
  // Returns every rank's `text` on rank 0, and nothing on the other ranks.
  virtual std::vector<std::string> gather(const std::string& text) { return {text}; }

  void on_first_rank(const std::function<void()>& work) {
    together([&] {
      if (rank() == 0) work();
    });
  }
};

}  // namespace attend
