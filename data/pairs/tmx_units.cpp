// The <tu> elements of TMX.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/pairs/unit_reader.h"

namespace attend {
namespace {

class TmxReader : public UnitReader {
 public:
  explicit TmxReader(const std::string& path) : UnitReader(path, "tmx") {}

 private:
  void start(const Element& element) override {
    if (is_collecting()) {
      const std::string_view type = element["type"];
      const bool is_break = type == "lb" || type == "pb" || type == "cb";  // line, page, column
      open_code(is_break ? Gap::kAlways : element.name == "ph" ? Gap::kBetweenWords : Gap::kNone);
    } else if (element.name == "header") {
      set_source_language(element["srclang"]);
    } else if (element.name == "tu") {
      begin_unit();
      languages_.clear();
      texts_.clear();
      wants_segment_ = false;
    } else if (element.name == "tuv") {
      start_variant(language_named(element["lang"]));
    } else if (element.name == "seg" && std::exchange(wants_segment_, false)) {
      collect_into(&texts_.back());
    }
  }

  // A language's first <tuv> counts.
  void start_variant(std::string language) {
    constexpr size_t kMostLanguages = 1000;
    if (languages_.size() == kMostLanguages)
      return fail(fmt::format("a <tu> has over {} languages", kMostLanguages));
    wants_segment_ = std::ranges::count(languages_, language) == 0;
    if (!wants_segment_) return;
    languages_.push_back(std::move(language));
    texts_.emplace_back();
  }

  void end(std::string_view name) override {
    if (name == "seg") {
      collect_into(nullptr);
    } else if (name == "tu" && !is_collecting()) {
      yield(std::exchange(languages_, {}), std::exchange(texts_, {}));
      wants_segment_ = false;
    }
  }

  std::vector<std::string> languages_;  // of the open <tu>
  std::vector<std::string> texts_;      // [languages]
  bool wants_segment_ = false;          // within a language's first <tuv>
};

}  // namespace

std::unique_ptr<UnitReader> read_tmx_units(const std::string& path) {
  return std::make_unique<TmxReader>(path);
}

}  // namespace attend
