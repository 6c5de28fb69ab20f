#include "data/dataset.h"

#include <fmt/ranges.h>

#include "core/base/json_file.h"
#include "core/base/random.h"
#include "data/prepare/prepare.h"
#include "data/read_ahead.h"
#include "data/stream/loader.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

// Text whose words are the numbers of their own ids.
class NumberedWords : public testing::Test {
 protected:
  static constexpr int kPairs = 8000;  // several chunks for the encoding threads

  NumberedWords() {
    Random random(1);
    for (const Side side : kSides) {
      sentences[side].resize(kPairs);
      for (TokenIds& sentence : sentences[side]) {
        sentence.resize(1 + random.below(9));
        for (TokenId& id : sentence) id = 2 + random.below(98);
      }
    }
  }

  LabelledFiles write_text(int begin, int end) const {
    ParallelFiles files;
    for (const Side side : kSides) {
      std::string text;
      for (int i = begin; i < end; ++i) {
        text += fmt::format("{}\n", fmt::join(sentences[side][i], " "));
      }
      files[side] = folder.write(fmt::format("{}-{}.{}", begin, end, name_of(side)), text);
    }
    return {files};
  }

  Dataset prepared(const std::string& name, PrepareOptions options, int size = 100) const {
    std::vector<std::string> pieces{"</s>", "<unk>"};
    for (int id = 2; id < size; ++id) pieces.push_back(std::to_string(id));
    Vocabularies(Vocabulary({pieces, {.end = 0, .unknown = 1}})).save(folder.path());
    options.vocabulary.ready = folder.path();
    options.out = folder / name;
    prepare(options);
    return Dataset(options.out);
  }

  void expect_all_sentences(const Corpus& corpus) const {
    ASSERT_EQ(corpus.pairs(), kPairs);
    for (const Side side : kSides) {
      int64_t tokens = 0;
      for (int pair = 0; pair < kPairs; ++pair) {
        ASSERT_EQ(corpus.sentence(pair, side), sentences[side][pair]);
        tokens += corpus.length(pair, side);
      }
      EXPECT_EQ(corpus.tokens(side), tokens);
      EXPECT_EQ(corpus.longest(side), 9);
    }
  }

  ScratchFolder folder;
  BothSides<std::vector<TokenIds>> sentences;
};

TEST_F(NumberedWords, LayoutChangesNeitherSentencesNorHash) {
  const Dataset whole = prepared("whole", {.training = {write_text(0, kPairs)}, .threads = 1});
  const Dataset split =
      prepared("split",
               {.training = {write_text(0, 100), write_text(0, 0), write_text(100, kPairs)},
                .shard_tokens = 20'000,
                .threads = 3},
               /*size=*/70'000);
  EXPECT_EQ(split.describe()["training"][2]["shards"], 4);
  expect_all_sentences(whole.training());
  expect_all_sentences(split.training());
  EXPECT_EQ(split.content_hash(), whole.content_hash());
}

TEST_F(NumberedWords, WeightsSayHowOftenAnEpochHoldsEachCorpus) {
  const Dataset data = prepared(
      "data", {.training = {write_text(0, 100), write_text(100, 150), write_text(150, 350)}});
  const std::vector weights{2.5, 0.0, 0.25};
  std::vector<std::vector<int>> counts;
  for (const int64_t epoch : {0, 1}) {
    const EpochOrder order(data.training(), weights, /*seed=*/1, epoch);
    std::vector<int>& count = counts.emplace_back(350);
    for (int64_t place = 0; place < order.size(); ++place) ++count.at(order[place]);
    EXPECT_EQ(order.size(), 300);
    EXPECT_EQ(std::count(count.begin(), count.begin() + 100, 2), 50);
    EXPECT_EQ(std::count(count.begin(), count.begin() + 100, 3), 50);
    EXPECT_EQ(std::count(count.begin() + 150, count.end(), 1), 50);
  }
  EXPECT_NE(counts[0], counts[1]);
}

TEST_F(NumberedWords, HashSeesWhereSentencesEnd) {
  const auto hash_of = [&](const std::string& name, std::string_view source,
                           std::string_view target) {
    return prepared(name,
                    {.training = {{{{folder.write("s", source), folder.write("t", target)}}}}})
        .content_hash();
  };
  EXPECT_NE(hash_of("a", "2 3", "4"), hash_of("b", "2", "3 4"));
}

TEST_F(NumberedWords, LargestIdsSurvive) {
  for (const int size : {65'536, 65'537}) {
    const std::string file = folder.write("text", std::to_string(size - 1));
    const Dataset data = prepared(std::to_string(size), {.training = {{{{file, file}}}}}, size);
    EXPECT_EQ(data.training().sentence(0, Side::kTarget), TokenIds{size - 1});
  }
}

TEST_F(NumberedWords, ValidationKeepsEveryPair) {
  const ParallelFiles files{{folder.write("s", "\n\n\n"), folder.write("t", "2  3\n\n\xFF\n")}};
  const Dataset data = prepared("data", {.training = {write_text(0, 5)}, .validation = {{files}}});
  const ValidationSet& set = data.validation().at(0);
  EXPECT_EQ(set.name, "valid");
  EXPECT_THAT(set.references, testing::ElementsAre("2  3", "", "\xFF"));
  EXPECT_EQ(set.pairs.pairs(), 3);
  EXPECT_EQ(set.pairs.sentence(0, Side::kSource), TokenIds{});
  EXPECT_EQ(set.pairs.sentence(0, Side::kTarget), (TokenIds{2, 3}));
}

TEST_F(NumberedWords, DamageThatTheLoaderMeetsFirstIsAnError) {
  prepared("data", {.training = {write_text(0, kPairs)}});
  const std::string shard = "data/train1-00000.h5";
  const std::string whole = read_file(folder / shard);
  // The first array is the source's offsets, and the last the target's ids.
  for (const size_t at : {size_t{20'000}, whole.size() - 100}) {
    folder.write(shard, std::string(whole).replace(at, 8, 8, '\x7F'));
    const Dataset data(folder / "data");
    Loader loader(data, {.data = {1, 1'000'000}, .micro_batch_tokens = 1000, .ranks = 1}, {});
    EXPECT_THAT([&] { loader.next(); }, is_refused_with("is damaged"));
  }
}

TEST_F(NumberedWords, DamageIsFound) {
  prepared("data", {.training = {write_text(0, kPairs)}}).verify();
  const auto opening = [&] { return Dataset(folder / "data"); };
  const std::string shard = "data/train1-00000.h5";
  std::string bytes = read_file(folder / shard);

  bytes.back() ^= 1;  // an id, which opening does not read
  folder.write(shard, bytes);
  const Dataset data = opening();
  EXPECT_THAT([&] { data.verify(); }, is_refused_with(shard, "checksum"));
  EXPECT_THAT([&] { ReadAhead(data.training()).check(std::chrono::hours(1)); },
              is_refused_with(shard, "checksum"));

  std::string table = read_file(folder / "data/vocabulary.json");
  folder.write("data/vocabulary.json", table.replace(table.find("\"99\""), 4, "\"xx\""));
  EXPECT_THAT(opening, is_refused_with("fingerprint"));

  folder.write(shard, bytes.substr(0, 5000));
  EXPECT_THAT(opening, is_refused_with(shard, "5000 bytes"));
  fs::remove(folder / shard);
  EXPECT_THAT(opening, is_refused_with(shard));

  EXPECT_TRUE(Dataset::is_dataset(folder / "data"));
  EXPECT_FALSE(Dataset::is_dataset(folder.path()));
  EXPECT_THAT([&] { return Dataset(folder.path()); }, is_refused_with("attend prepare"));
}

}  // namespace
}  // namespace attend
