// SentencePiece's own sampling judges ours.

#include "data/vocabulary/subword_sampler.h"

#include <gmock/gmock.h>
#include <sentencepiece_processor.h>

#include "data/vocabulary/learn_segmenter.h"

namespace attend {
namespace {

class Sampling : public testing::TestWithParam<SegmenterType> {
 protected:
  // Words of a few syllables, so that most can be split in several ways.
  static std::string random_line(Random& random) {
    const std::vector<std::string> syllables{"ba", "na", "nä", "s", "an", "犬", "猫", " ", " "};
    std::string line = "a";
    for (int i = 0; i < 30; ++i) line += syllables[random.below(syllables.size())];
    return line;
  }
  static Segmenter learned() {
    Random random(1);
    std::vector<std::string> lines(300);
    for (std::string& line : lines) line = random_line(random);
    return learn_segmenter(lines, 330, {.type = GetParam()});
  }

  const Segmenter segmenter = learned();
  const Vocabulary vocabulary{segmenter};
};

TEST_P(Sampling, DrawsEachSplitAsOftenAsSentencePiece) {
  constexpr int kDraws = 20'000;
  sentencepiece::SetRandomGeneratorSeed(1);
  sentencepiece::SentencePieceProcessor judge;
  ASSERT_TRUE(judge.LoadFromSerializedProto(segmenter.model()).ok());
  for (const auto& [text, dropout] :
       {std::pair("bananas 犬", 0.1), {"anäna猫ba", 0.3}, {"nas€ba", 0.2}}) {
    const SubwordSampler sampler(vocabulary, dropout);
    const double alpha = GetParam() == SegmenterType::kBpe ? dropout : 0.02 / dropout;
    const TokenIds stored = vocabulary.encode(text);
    std::map<TokenIds, double> surplus;
    Random random(2);
    for (int draw = 0; draw < kDraws; ++draw) {
      surplus[sampler.resplit(stored, random)] += 1.0 / kDraws;
      surplus[judge.SampleEncodeAsIds(text, -1, alpha)] -= 1.0 / kDraws;
    }
    double distance = 0;
    for (const auto& [split, share] : surplus) distance += std::abs(share) / 2;
    EXPECT_GT(surplus.size(), 3) << text;
    EXPECT_LT(distance, 0.04) << text;
  }
}

TEST_P(Sampling, KeepsTheTextAndUsesOnlyPiecesOfTheTable) {
  // As in a dictionary of fairseq's, which has its own order and lacks some pieces.
  std::vector<std::string> some{"</s>", "<unk>"};
  for (TokenId id = vocabulary.size() - 1; id > 1; --id) {
    if (id % 7 != 0 || id < 258) some.push_back(vocabulary.piece(id));
  }
  Random random(3);
  for (const Vocabulary& table : {vocabulary, Vocabulary({some, {0, 1}, segmenter})}) {
    for (const double dropout : {1e-9, 0.1, 0.99}) {
      const SubwordSampler sampler(table, dropout);
      int changed = 0;
      for (int line = 0; line < 200; ++line) {
        const TokenIds stored = table.encode(random_line(random) + "€");
        const TokenIds sampled = sampler.resplit(stored, random);
        ASSERT_EQ(table.decode(sampled), table.decode(stored));
        changed += sampled != stored ? 1 : 0;
      }
      EXPECT_TRUE(dropout < 0.1 ? changed == 0 : changed > 100) << changed << " at " << dropout;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Subwords, Sampling,
                         testing::Values(SegmenterType::kBpe, SegmenterType::kUnigram));

}  // namespace
}  // namespace attend
