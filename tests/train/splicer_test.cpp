#include "train/distil/splicer.h"

#include <gtest/gtest.h>

#include <set>

namespace attend {
namespace {

using Sentences = std::set<std::string>;

Sentences all_splices(const std::string& start, const std::vector<std::string>& donors) {
  const Splicer splicer(donors);
  Random random(1);
  Sentences found;
  for (int draw = 0; draw < 200; ++draw) found.insert(splicer.splice(start, random));
  if (found.size() > 1) found.erase("");
  return found;
}

TEST(Splicer, JoinsSentencesAtEachWholeWordThatTheyShare) {
  const std::string start = "A dog runs in the snow.";
  EXPECT_EQ(all_splices(start, {start, "Men sit in a boat.", "He runs off.", "Go inside then."}),
            Sentences({"A dog runs in a boat.", "A dog runs off."}));
}

TEST(Splicer, JoinsTextWithoutSpacesAtACharacter) {
  EXPECT_EQ(all_splices("犬は走る", {"猫は寝た"}), Sentences({"犬は寝た"}));
}

TEST(Splicer, MakesNeitherOfItsTwoSentencesAgain) {
  EXPECT_EQ(all_splices("A dog runs", {"A dog sits", "The cat runs"}), Sentences({""}));
}

TEST(Splicer, MakesNothingOfTooFewWords) {
  for (const char* start : {"", " ", "dog"})
    EXPECT_EQ(all_splices(start, {"", "dog", "A dog sits"}), Sentences({""}));
}

}  // namespace
}  // namespace attend
