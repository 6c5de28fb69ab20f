#include "data/prepare/pair_linker.h"

#include "core/base/errors.h"
#include "core/base/utf8.h"

namespace attend {

PairLinker::PairLinker(const Vocabularies& vocabularies, const std::string& file,
                       const WordAligner* aligner)
    : vocabularies_(vocabularies),
      aligner_(file.empty() ? aligner : nullptr),
      texts_(token_texts_of(vocabularies)),
      breaks_(word_breaks_of(vocabularies)) {
  if (!file.empty()) file_.emplace(file, TextForm::kPlain);
}

TokenLinks PairLinker::next(const EncodedPair& pair) {
  return file_ ? from_file(pair, *file_) : pair.links;
}

void PairLinker::finish() {
  for (std::string line; file_ && file_->next(line);) {
    if (is_blank(line)) continue;
    throw InputError("{} has more lines than its corpus has pairs: give a line for each",
                     file_->name());
  }
}

TokenLinks PairLinker::align(const EncodedPair& pair) const {
  if (aligner_ == nullptr) return {};
  const PairParts parts = parts_of_pair(pair.text, breaks_);
  return of_tokens(pair, aligner_->align(keys_of(parts)),
                   {bytes_of_parts(parts.source), bytes_of_parts(parts.target)});
}

TokenLinks PairLinker::from_file(const EncodedPair& pair, SentenceReader& file) const {
  std::string line;
  if (!file.next(line)) {
    throw InputError("{} has {} lines, but its corpus has more pairs: give a line for each",
                     file.name(), file.lines_read());
  }
  std::optional<Links> links = from_pharaoh(line);
  if (!links) {
    throw InputError("{}, line {}: expected links such as 0-0 1-2, as attend align writes them",
                     file.name(), file.lines_read());
  }
  if (pair.flaw != Flaw::kNone) return {};
  // The file counts a tag as a word, and pair.text does not hold it.
  const int32_t tags = has_own_tag(pair) ? 1 : 0;
  std::erase_if(*links, [&](Link link) { return link.source < tags; });
  const PairParts parts = parts_of_pair(pair.text, breaks_);
  const BothSides words{bytes_of_words(parts.source), bytes_of_words(parts.target)};
  for (Link& link : *links) {
    if (link.source >= tags + std::ssize(words.source) || link.target >= std::ssize(words.target)) {
      throw InputError(
          "{}, line {}: the link {}-{} is outside its pair, which has {} and {} words. Links count "
          "from 0, and the source comes first",
          file.name(), file.lines_read(), link.source, link.target, tags + words.source.size(),
          words.target.size());
    }
    link.source -= tags;
  }
  return of_tokens(pair, *links, words);
}

bool PairLinker::has_own_tag(const EncodedPair& pair) const {
  return untagged(pair.ids.source, vocabularies_).size() < pair.ids.source.size();
}

TokenLinks PairLinker::of_tokens(const EncodedPair& pair, const Links& links,
                                 const BothSides<std::vector<Range>>& units) const {
  return links_of_tokens(links, units,
                         {texts_.source.find_in(pair.text.source, pair.ids.source),
                          texts_.target.find_in(pair.text.target, pair.ids.target)});
}

}  // namespace attend
