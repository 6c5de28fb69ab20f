#include "data/glossary.h"

#include <algorithm>

#include "core/base/hash.h"
#include "core/base/log.h"
#include "core/base/random.h"
#include "core/base/utf8.h"
#include "data/text/characters.h"
#include "data/text/word_parts.h"

namespace attend {
namespace {

// Without no-break spaces and their like, which match any space.
std::vector<WordPart> visible_parts(std::string_view text) {
  std::vector<WordPart> parts = word_parts(text);
  std::erase_if(parts,
                [&](const auto& part) { return !has_visible_text(slice(text, part.bytes)); });
  return parts;
}

// Neither the spelling of accents nor the kind of apostrophe keeps a term from matching.
std::vector<std::string> texts_of_parts(std::string_view text, std::span<const WordPart> parts) {
  std::vector<std::string> texts;
  for (const WordPart& part : parts) {
    const std::string_view bytes = slice(text, part.bytes);
    texts.push_back(bytes == "’" ? "'" : composed(bytes));
  }
  return texts;
}

}  // namespace

Glossary::Glossary(const ParallelFiles& table) {
  constexpr size_t kMostBytes = 256;
  PairReader reader(table);
  LineExamples incomplete;
  LineExamples repeated;
  for (TextPair row; reader.next(row);) {
    if (reader.flaw() == Flaw::kColumns) {
      throw InputError(
          "{}, line {}: expected a term and its translation. If the table has further columns, "
          "choose two with --columns",
          table.name(), reader.line());
    }
    if (reader.flaw() != Flaw::kNone)
      throw InputError("{}, line {}: {}", table.name(), reader.line(), describe(reader.flaw()));
    if (std::max(row.source.size(), row.target.size()) > kMostBytes) {
      throw InputError("{}, line {}: a term or its translation has over {} bytes", table.name(),
                       reader.line(), kMostBytes);
    }
    const bool has_term = has_visible_text(row.source);
    if (has_term != has_visible_text(row.target)) incomplete.add(reader.line());
    if (!has_term || !has_visible_text(row.target)) continue;
    Term term{texts_of_parts(row.source, visible_parts(row.source)),
              lower_case(row.source) != row.source,
              std::string(trimmed(as_printable_line(row.target)))};
    std::vector<Term>& alike = terms_[lower_case(term.parts.front())];
    if (const auto same = std::ranges::find(alike, term.parts, &Term::parts); same != alike.end()) {
      if (same->translation != term.translation) repeated.add(reader.line());
      continue;
    }
    for (const std::string& part : term.parts) hash_ = mix64(hash_) ^ hash64(part);
    hash_ = mix64(hash_ + 1) ^ hash64(term.translation);
    alike.push_back(std::move(term));
  }
  if (terms_.empty())
    throw InputError("{} holds no term: give a term and its translation in each row", table.name());
  if (incomplete.count > 0) {
    log::warn("{}, {}: {} row(s) lack the term or its translation, and are left out", table.name(),
              incomplete.describe(), incomplete.count);
  }
  if (repeated.count > 0) {
    log::warn("{}, {}: {} term(s) have another translation in an earlier row, which counts",
              table.name(), repeated.describe(), repeated.count);
  }
  for (auto& [first, alike] : terms_) {
    std::ranges::stable_sort(alike, std::greater(), [](const Term& term) {
      return std::pair(term.parts.size(), term.has_capitals);
    });
  }
}

std::vector<Hint> Glossary::hints_for(std::string_view text) const {
  const std::vector<WordPart> parts = visible_parts(text);
  const std::vector<std::string> texts = texts_of_parts(text, parts);
  std::vector<Hint> hints;
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto alike = terms_.find(lower_case(texts[i]));
    if (alike == terms_.end()) continue;
    const auto matches = [&](const Term& term) {
      const auto is_same = [&](const std::string& wanted, const std::string& found) {
        return term.has_capitals ? found == wanted || found == upper_case(wanted)
                                 : lower_case(found) == wanted;
      };
      return i + term.parts.size() <= texts.size() &&
             std::equal(term.parts.begin(), term.parts.end(), &texts[i], is_same);
    };
    const auto term = std::ranges::find_if(alike->second, matches);
    if (term == alike->second.end()) continue;
    const int64_t begin = parts[i].bytes.begin;
    i += term->parts.size() - 1;
    hints.push_back({{begin, parts[i].bytes.end}, term->translation});
  }
  return hints;
}

TermUse use_of_terms(std::span<const std::string> terms, std::string_view translation) {
  constexpr size_t kShortestStem = 4;
  std::string text = terms.empty() ? "" : lower_case(translation);
  TermUse use;
  for (const std::string& given : terms) {
    const std::string term = lower_case(given);
    const std::string_view stem = utf8_prefix(term, std::max(term.size(), kShortestStem + 2) - 2);
    const size_t whole = text.find(term);
    const size_t at = whole != std::string::npos ? whole : text.find(stem);
    if (at == std::string::npos) continue;
    ++use.in_any_form;
    use.as_given += at == whole ? 1 : 0;
    text.replace(at, stem.size(), " ");  // a term may come twice
  }
  return use;
}

}  // namespace attend
