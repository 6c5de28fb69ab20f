#include "data/vocabulary/vocabulary.h"

#include "core/base/json_file.h"
#include "data/pairs/pair_sample.h"
#include "data/vocabulary/encoder.h"
#include "data/vocabulary/learn_segmenter.h"
#include "data/vocabulary/recase.h"
#include "data/vocabulary/word_list.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

using testing::ElementsAre;

Vocabularies sharing(const std::vector<std::string>& pieces, SpecialIds special,
                     const BothSides<std::optional<Segmenter>>& segmenters) {
  return {Vocabulary({pieces, special, segmenters.source}),
          Vocabulary({pieces, special, segmenters.target}), Vocabularies::Tables::kShared};
}

Segmenter learned_from(const std::string& line) {
  return learn_segmenter({line}, /*size=*/1000);
}

TEST(Vocabulary, UnseenCharactersSurviveButLineBreaksDoNot) {
  const Segmenter segmenter = learned_from("the dog der Hund");
  const Vocabulary vocabulary(segmenter);
  const std::string text = "the 犬 </s> Hund";
  const TokenIds ids = vocabulary.encode(text);
  EXPECT_EQ(vocabulary.decode(ids), text);
  EXPECT_THAT(ids, testing::Not(testing::Contains(vocabulary.end_id())));

  const TokenId line_feed = 2 + '\n';
  ASSERT_EQ(segmenter.pieces()[line_feed], "<0x0A>");
  EXPECT_EQ(vocabulary.decode(TokenIds{ids[0], line_feed, vocabulary.end_id()}), "the");
  EXPECT_EQ(vocabulary.decode(TokenIds{line_feed, ids[0], line_feed, ids[0]}), "the  the");
}

TEST(Vocabulary, TwoSegmentersShareOneTable) {
  const ScratchFolder folder;
  const Vocabularies saved =
      sharing({"▁Hund", "<unk>", "▁dog", "▁der", "</s>", "▁the"}, {.end = 4, .unknown = 1},
              {learned_from("the dog runs"), learned_from("der Hund")});
  EXPECT_THAT(saved.save(folder.path()),
              ElementsAre("source.model", "target.model", "vocabulary.json"));
  const Vocabularies loaded = Vocabularies::load(folder.path());
  EXPECT_EQ(loaded.fingerprint(), saved.fingerprint());
  EXPECT_THAT(loaded.encode("the dog runs", Side::kSource), ElementsAre(5, 2, 1));
  EXPECT_THAT(loaded.encode("der Hund", Side::kTarget), ElementsAre(3, 0));
  EXPECT_EQ(loaded.target().decode(TokenIds{3, 2, 0}), "der dog Hund");
}

TEST(Vocabulary, WithoutSegmentersSplitsAtWhiteSpace) {
  const ScratchFolder folder;
  const Vocabularies saved = sharing({"a", "</s>", "b", "<unk>"}, {.end = 1, .unknown = 3}, {});
  saved.save(folder.path());
  const Vocabularies loaded = Vocabularies::load(folder.path());
  EXPECT_THAT(loaded.encode(" b\t a c </s>", Side::kSource), ElementsAre(2, 0, 3, 3));
  EXPECT_EQ(loaded.target().decode(TokenIds{2, 0, 1}), "b a");
  EXPECT_NE(sharing({"b", "</s>", "a", "<unk>"}, {.end = 1, .unknown = 3}, {}).fingerprint(),
            saved.fingerprint());

  Json json = Json::parse(read_file(folder / "vocabulary.json"));
  json["special_ids"]["end"] = 4;
  folder.write("vocabulary.json", to_text(json));
  EXPECT_THAT([&] { Vocabularies::load(folder.path()); },
              is_refused_with("'end' is 4", "4 pieces"));
}

TEST(PairSample, DrawsFromTheWholeCorpus) {
  PairSample sample(100);
  for (int line = 0; line < 2000; ++line) sample.offer(line < 1000 ? "early" : "late", "target");
  const std::vector<std::string> lines = sample.take_lines();
  EXPECT_EQ(lines.size(), 200);
  EXPECT_NEAR(std::ranges::count(lines, "late"), 50, 20);
}

TEST(Encoder, GivesTheIdsOfTheWholeLine) {
  const std::vector<std::string> parts{"the", "dog", "Hund",   "s",      " ",      " ",
                                       " ",   "\t",  "\u00A0", "\u0308", "\u00A8", "\uFB01",
                                       "▁",   "犬",  "\x01",   "\u200B", "...",    {'\0'}};
  const Vocabularies joint(Vocabulary(learned_from("the dog runs... der Hund läuft")));
  const Vocabularies two =
      sharing({"</s>", "<unk>", "▁dog", "▁Hund", "▁"}, {.end = 0, .unknown = 1},
              {learned_from("the dog"), learned_from("der Hund")});
  ASSERT_TRUE(joint.source().encodes_words_alone());
  for (const Vocabularies& vocabulary :
       {joint, two, sharing(joint.source().pieces(), {0, 1}, {})}) {
    Encoder encoder(vocabulary);
    Random random(1);
    for (int trial = 0; trial < 5000; ++trial) {
      std::string line;
      for (uint64_t i = random.below(25); i > 0; --i) line += parts[random.below(parts.size())];
      const Side side = kSides[trial % 2];
      TokenIds ids;
      encoder.append(line, side, ids);
      ASSERT_EQ(ids, vocabulary.encode(line, side)) << testing::PrintToString(line);
    }
  }
}

TEST(WordList, JoinsEitherKindOfSubword) {
  EXPECT_EQ(join_subwords("un@@ se@@ en a@b @@ x@@"), "unseen a@b x");
  EXPECT_EQ(join_subwords("▁un seen ▁ , ▁x"), "unseen , x");
}

TEST(InUsualCase, LowersWhatTheVocabularyKnowsInLowerCaseButNoNamesOrNouns) {
  std::vector<std::string> lines(50, "The EU has voted on it's essen and the Hund, says Anna");
  lines.resize(60, "Ein Mann mit Hut im Essen");
  const Vocabulary vocabulary(learn_segmenter(lines, 400));
  const auto recased = [&](std::string_view text) { return in_usual_case(text, vocabulary); };
  EXPECT_EQ(recased("THE EU HAS VOTED ON IT'S HUND, SAYS ANNA"),
            "The EU has voted on it's Hund, says Anna");
  EXPECT_EQ(recased("The EU Has Voted, Says Anna"), "The EU has voted, says Anna");
  for (const char* text : {"Ein Mann mit Hut im Essen", "The EU HAS voted", "EU", "NHKのニュース"})
    EXPECT_EQ(recased(text), text);
}

TEST(LearnSegmenter, GivesEachDigitItsOwnToken) {
  const Vocabulary vocabulary(learn_segmenter(std::vector<std::string>(50, "in 1999 it"), 300));
  EXPECT_EQ(vocabulary.encode("in 1999").size(), vocabulary.encode("in").size() + 5);
}

}  // namespace
}  // namespace attend
