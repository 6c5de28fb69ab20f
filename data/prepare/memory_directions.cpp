#include "data/prepare/memory_directions.h"

#include <unicode/locid.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "core/base/utf8.h"

namespace attend {
namespace {

// "en" and "de" for "EN-US" and "deu". Two varieties of one language keep their whole names.
BothSides<std::string> comparable_languages(const BothSides<std::string>& languages) {
  BothSides<std::string> whole, bare;
  for (const Side side : kSides) {
    whole[side] = lower_case(languages[side]);
    std::ranges::replace(whole[side], '_', '-');
    bare[side] = icu::Locale(whole[side].c_str()).getLanguage();
  }
  return bare.source == bare.target ? whole : bare;
}

PairFormat format_of(const ParallelFiles& files) {
  return files.stated_format().value_or(PairFormat::kTsv);
}

}  // namespace

void give_memories_one_direction(std::span<LabelledFiles* const> texts) {
  std::vector<LabelledFiles*> memories;
  std::ranges::copy_if(texts, std::back_inserter(memories), [](const LabelledFiles* text) {
    return is_memory(format_of(text->files)) && !text->files.columns.names;
  });
  if (memories.size() < 2) return;
  std::set<std::tuple<std::string, std::string, std::string>> seen;  // tag, source, target
  for (LabelledFiles* memory : memories) {
    ParallelFiles& files = memory->files;
    const Labels& labels = memory->labels;
    if (!can_be_read_twice(files.source)) {
      throw InputError(
          "{} is a pipe, so its direction cannot be held against the other memories': name the "
          "languages, as in --columns en,de",
          files.source);
    }
    const auto languages = languages_of_memory(files.source, format_of(files));
    if (!languages) continue;
    const auto [source, target] = comparable_languages(*languages);
    if (seen.contains({labels.tag, target, source})) {
      files.columns.names = {languages->target, languages->source};
      log::info("{} is read from {} to {}, like the memory before it", files.source, target,
                source);
    } else {
      seen.emplace(labels.tag, source, target);
    }
  }
}

}  // namespace attend
