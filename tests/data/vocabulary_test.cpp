#include "data/vocabulary/vocabulary.h"

#include "core/base/json_file.h"
#include "data/vocabulary/encoder.h"
#include "data/vocabulary/learn_segmenter.h"
#include "data/vocabulary/word_list.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

using testing::ElementsAre;

Segmenter learned_from(const std::string& line) {
  return learn_segmenter({line}, /*size=*/1000);
}

TEST(Vocabulary, UnseenCharactersSurviveButLineBreaksDoNot) {
  const Segmenter segmenter = learned_from("the dog der Hund");
  const Vocabulary vocabulary(segmenter);
  const std::string text = "the 犬 </s> Hund";
  const Sentence ids = vocabulary.encode(text, Side::kSource);
  EXPECT_EQ(vocabulary.decode(ids), text);
  EXPECT_THAT(ids, testing::Not(testing::Contains(vocabulary.end_id())));

  const TokenId line_feed = 2 + '\n';
  ASSERT_EQ(segmenter.pieces()[line_feed], "<0x0A>");
  EXPECT_EQ(vocabulary.decode(Sentence{ids[0], line_feed, vocabulary.end_id()}), "the");
  EXPECT_EQ(vocabulary.decode(Sentence{line_feed, ids[0], line_feed, ids[0]}), "the  the");
}

TEST(Vocabulary, TwoSegmentersShareOneTable) {
  const ScratchFolder folder;
  const Vocabulary saved({"▁Hund", "<unk>", "▁dog", "▁der", "</s>", "▁the"},
                         {.end = 4, .unknown = 1},
                         {learned_from("the dog runs"), learned_from("der Hund")});
  EXPECT_THAT(saved.save(folder.path()),
              ElementsAre("source.model", "target.model", "vocabulary.json"));
  const Vocabulary loaded = Vocabulary::load(folder.path());
  EXPECT_EQ(loaded.fingerprint(), saved.fingerprint());
  EXPECT_THAT(loaded.encode("the dog runs", Side::kSource), ElementsAre(5, 2, 1));
  EXPECT_THAT(loaded.encode("der Hund", Side::kTarget), ElementsAre(3, 0));
  EXPECT_EQ(loaded.decode(Sentence{3, 2, 0}), "der dog Hund");
}

TEST(Vocabulary, WithoutSegmentersSplitsAtWhiteSpace) {
  const ScratchFolder folder;
  const Vocabulary saved({"a", "</s>", "b", "<unk>"}, {.end = 1, .unknown = 3}, {});
  saved.save(folder.path());
  const Vocabulary loaded = Vocabulary::load(folder.path());
  EXPECT_THAT(loaded.encode(" b\t a c </s>", Side::kSource), ElementsAre(2, 0, 3, 3));
  EXPECT_EQ(loaded.decode(Sentence{2, 0, 1}), "b a");
  EXPECT_NE(Vocabulary({"b", "</s>", "a", "<unk>"}, {.end = 1, .unknown = 3}, {}).fingerprint(),
            saved.fingerprint());

  Json json = Json::parse(read_file(folder / "vocabulary.json"));
  json["special_ids"]["end"] = 4;
  folder.write("vocabulary.json", to_text(json));
  EXPECT_THAT([&] { Vocabulary::load(folder.path()); }, is_refused_with("'end' is 4", "4 pieces"));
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
  const Vocabulary joint(learned_from("the dog runs... der Hund läuft"));
  const Vocabulary two({"</s>", "<unk>", "▁dog", "▁Hund", "▁"}, {.end = 0, .unknown = 1},
                       {learned_from("the dog"), learned_from("der Hund")});
  ASSERT_TRUE(joint.encodes_words_alone(Side::kSource));
  for (const Vocabulary& vocabulary : {joint, two, joint.without_segmenters()}) {
    Encoder encoder(vocabulary);
    Random random(1);
    for (int trial = 0; trial < 5000; ++trial) {
      std::string line;
      for (uint64_t i = random.below(25); i > 0; --i) line += parts[random.below(parts.size())];
      const Side side = kSides[trial % 2];
      Sentence ids;
      encoder.append(line, side, ids);
      ASSERT_EQ(ids, vocabulary.encode(line, side)) << testing::PrintToString(line);
    }
  }
}

TEST(WordList, JoinsEitherKindOfSubword) {
  EXPECT_EQ(join_subwords("un@@ se@@ en a@b @@ x@@"), "unseen a@b x");
  EXPECT_EQ(join_subwords("▁un seen ▁ , ▁x"), "unseen , x");
}

}  // namespace
}  // namespace attend
