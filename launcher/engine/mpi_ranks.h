#pragma once

#include "comm/world.h"
#include "decode/translation_ranks.h"

namespace attend {

class MpiRanks : public TranslationRanks {
 public:
  explicit MpiRanks(World& world) : world_(world) {}

  int rank() const override { return world_.rank(); }
  int size() const override { return world_.size(); }
  void together(const std::function<void()>& work) override { world_.together(work); }
  std::string broadcast(std::string text) override { return world_.broadcast(std::move(text)); }
  std::vector<std::string> gather(const std::string& text) override { return world_.gather(text); }

 private:
  World& world_;
};

}  // namespace attend
