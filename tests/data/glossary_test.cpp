#include "data/glossary.h"

#include <gmock/gmock.h>

#include "core/base/files.h"
#include "data/text/word_parts.h"
#include "tests/support/scratch_folder.h"

namespace attend {
namespace {

TEST(Glossary, MatchesTheLongestWholeWordsInTheRightCase) {
  const ScratchFolder folder;
  write_file(folder / "terms.tsv",
             "dog\tA\nhot\u00A0dog\tB\nUS\tC\nCouncil\tD\nuser's café\tE\n京都\tF\ndog\tG\n");
  const Glossary glossary({{folder / "terms.tsv", ""}});
  const std::string text = "Dog, dogs, hot  dog: us US council COUNCIL user’s cafe\u0301 東京都へ";
  std::vector<std::string> found;
  for (const auto& [term, translation] : glossary.hints_for(text))
    found.push_back(std::string(slice(text, term)) + '=' + translation);
  EXPECT_THAT(found, testing::ElementsAre("Dog=A", "hot  dog=B", "US=C", "COUNCIL=D",
                                          "user’s cafe\u0301=E", "京都=F"));
}

TEST(UseOfTerms, CountsEachOccurrenceOnceAlsoAnInflectedOne) {
  const std::vector<std::string> terms{"cheval", "cheval", "chat"};
  EXPECT_EQ(use_of_terms(terms, "Cheval, chevaux et chats"), (TermUse{3, 2}));
  EXPECT_EQ(use_of_terms(terms, "un cheval"), (TermUse{1, 1}));
}

}  // namespace
}  // namespace attend
