#include "data/prepare/survey_audit.h"

#include <algorithm>

#include "core/base/log.h"
#include "core/source_tags.h"

namespace attend {
namespace {

// The pairs of a corpus that have one tag.
struct CorpusPart {
  const ParallelText* corpus;
  std::string_view tag;
  const NoiseRules* rules;
};

// A tag such as <BT> says nothing of the languages, so its corpus runs as the untagged ones do.
bool should_run_alike(const CorpusPart& one, const CorpusPart& another) {
  if (one.tag == another.tag) return true;
  return (one.tag.empty() && !names_a_language(another.tag)) ||
         (another.tag.empty() && !names_a_language(one.tag));
}

enum class Direction { kSame, kOpposite, kUnclear };

Direction direction_of(const NoiseRules& one, const NoiseRules& another) {
  // Texts in one language have a fifth of their words in common, whatever their subjects.
  constexpr double kLeastOverlap = 0.12;
  constexpr double kLeastLead = 1.5;
  const auto overlaps = [&](Side with_source) {
    return std::minmax(
        {one.language(Side::kSource).overlap_with(another.language(with_source)),
         one.language(Side::kTarget).overlap_with(another.language(other(with_source)))});
  };
  const auto straight = overlaps(Side::kSource);
  const auto crossed = overlaps(Side::kTarget);
  const auto leads = [&](const auto& these, const auto& those) {
    return these.first >= kLeastOverlap && these.first >= kLeastLead * those.second;
  };
  return leads(straight, crossed)   ? Direction::kSame
         : leads(crossed, straight) ? Direction::kOpposite
                                    : Direction::kUnclear;
}

std::string cure_for_swapped(const ParallelFiles& files) {
  if (!files.target.empty()) return fmt::format("give --train {} {}", files.target, files.source);
  return "give its columns in the other order, by --columns or in the file";
}

}  // namespace

void report_survey(const ParallelText& corpus, Guard guard) {
  if (corpus.keeps_noise()) return;
  const ParallelFiles& files = corpus.files();
  for (const auto& [tag, rules] : corpus.rules().by_tag()) {
    const std::string text =
        tag.empty() ? files.name() : fmt::format("{} with {}", files.name(), tag);
    if (rules.is_monolingual())
      log::info("Both sides of {} are one language, so copies stay", text);
    for (const Side side : kSides) {
      if (rules.is_all_mojibake(side)) {
        guard.refuse(
            "the {}s of {} are mojibake wherever they are not ASCII, as \"fÃ¼r\" is of \"für\". "
            "Dropping those would lose every accent: make the file again, or try to mend it with "
            "iconv -f UTF-8 -t WINDOWS-1252",
            name_of(side), text);
      }
      if (rules.language(side).is_mixed()) {
        log::warn("the {}s of {} are in several languages, so none is dropped as the wrong one",
                  name_of(side), text);
      }
    }
  }
}

void check_one_direction(std::span<const ParallelText> corpora, Guard guard) {
  std::vector<CorpusPart> parts;
  for (const ParallelText& corpus : corpora) {
    for (const auto& [tag, rules] : corpus.rules().by_tag())
      parts.push_back({&corpus, tag.empty() ? corpus.labels().tag : tag, &rules});
  }
  // The part that most others contradict is the swapped one. Of two, it is the later.
  const CorpusPart* swapped = nullptr;
  const CorpusPart* witness = nullptr;
  int64_t most_against = INT64_MIN;
  for (const CorpusPart& part : parts) {
    int64_t against = 0;
    const CorpusPart* opposite = nullptr;
    for (const CorpusPart& another : parts) {
      if (another.corpus == part.corpus || !should_run_alike(part, another)) continue;
      const Direction direction = direction_of(*part.rules, *another.rules);
      against += direction == Direction::kOpposite ? 1 : direction == Direction::kSame ? -1 : 0;
      if (direction == Direction::kOpposite && opposite == nullptr) opposite = &another;
    }
    if (opposite == nullptr || against < most_against) continue;
    std::tie(swapped, witness, most_against) = std::tuple(&part, opposite, against);
  }
  if (swapped == nullptr) return;
  guard.refuse(
      "the sides of {} seem swapped: its sources read like the targets of {}, and its targets like "
      "the sources. To turn it round, {}. For a model of both directions, give each its own --tag",
      swapped->corpus->files().name(), witness->corpus->files().name(),
      cure_for_swapped(swapped->corpus->files()));
}

}  // namespace attend
