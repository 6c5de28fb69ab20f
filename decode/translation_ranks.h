#pragma once

#include <functional>
#include <string>
#include <vector>

namespace attend {

// What translating needs of a job's ranks. By itself it is a single process, which needs no MPI.
class TranslationRanks {
 public:
  virtual ~TranslationRanks() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  // As World's.
  virtual void together(const std::function<void()>& work) { work(); }
  virtual std::string broadcast(std::string text) { return text; }
  virtual std::vector<std::string> gather(const std::string& text) { return {text}; }

  void on_first_rank(const std::function<void()>& work) {
    together([&] {
      if (rank() == 0) work();
    });
  }
};

}  // namespace attend
