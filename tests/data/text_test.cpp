#include "core/json_file.h"
#include "data/learn_bpe.h"
#include "data/line_reader.h"
#include "data/pair_reader.h"
#include "data/utf8.h"
#include "data/vocabulary.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> lines_of(std::string_view content) {
  const ScratchFolder folder;
  return read_lines(folder.write("text", content));
}

Segmenter learned_from(std::string_view text) {
  const ScratchFolder folder;
  const std::string file = folder.write("text", text);
  return learn_bpe({{file, file}}, /*size=*/1000, /*sample_pairs=*/100);
}

TEST(LineReader, OnlyLineFeedEndsALine) {
  const std::string line = "a\rb\u0085c\u2028d\fe\0f"s;
  EXPECT_THAT(lines_of(line + "\n\nlast"), ElementsAre(line, "", "last"));
  EXPECT_THAT(lines_of("\uFEFFone\r\n\uFEFFtwo\r\n"), ElementsAre("one", "\uFEFFtwo"));
  EXPECT_THAT(lines_of("\n"), ElementsAre(""));
  EXPECT_THAT(lines_of(""), IsEmpty());
  EXPECT_THAT(lines_of("\uFEFF"), IsEmpty());
}

TEST(LineReader, LinesMaySpanBlocks) {
  const std::string line((1 << 20) - 1, 'x');  // its CR ends one block, its LF starts the next
  EXPECT_TRUE(lines_of(line + "\r\ny") == std::vector({line, "y"s}));
}

TEST(LineReader, TextThatLooksLikeAnArchiveIsText) {
  EXPECT_THAT(lines_of("begin 644 a\n#86)C\n`\nend\n"),
              ElementsAre("begin 644 a", "#86)C", "`", "end"));
  EXPECT_THAT(lines_of("BZh9 is how bzip2 starts"), ElementsAre("BZh9 is how bzip2 starts"));
}

TEST(LineReader, RefusesWhatIsNotText) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { read_lines(folder / "absent"); }, is_refused_with("absent", "No such file"));
  EXPECT_THAT([&] { read_lines(folder.path()); }, is_refused_with("is a folder"));
  EXPECT_THAT([] { lines_of("\xFF\xFEx\0\n\0"s); }, is_refused_with("UTF-16"));
}

TEST(Spool, GivesBackEachLineAsItWas) {
  const ScratchFolder folder;
  const std::string file = folder.write("text", "\uFEFF\uFEFFa\r\r\n\nb");
  EXPECT_THAT(read_lines(spool({file, file}, folder / "spool").target),
              ElementsAre("\uFEFFa\r", "", "b"));
}

TEST(Utf8, KnowsValidFromInvalid) {
  EXPECT_TRUE(is_valid_utf8("a\0ß€\uD7FF\uE000😀\U0010FFFF"s));
  for (const char* text : {"Gr\xFC\xDF", "\x80", "\xE2\x82", "\xE2\x82x", "\xC0\xAF",
                           "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    EXPECT_FALSE(is_valid_utf8(text)) << testing::PrintToString(text);
  }
  EXPECT_EQ(utf8_prefix("a€b", 3), "a");
  EXPECT_EQ(utf8_prefix("a€b", 4), "a€");
  EXPECT_EQ(utf8_prefix("a€b", 9), "a€b");
}

TEST(Vocabulary, UnseenCharactersSurviveButLineBreaksDoNot) {
  const Segmenter segmenter = learned_from("the dog\nder Hund\n");
  const Vocabulary vocabulary(segmenter);
  const std::string text = "the 犬 </s> Hund";
  const Sentence ids = vocabulary.encode(text, Side::kSource);
  EXPECT_EQ(vocabulary.decode(ids), text);
  EXPECT_THAT(ids, testing::Not(testing::Contains(vocabulary.end_id())));

  const TokenId line_feed = 2 + '\n';
  ASSERT_EQ(segmenter.pieces()[line_feed], "<0x0A>");
  EXPECT_EQ(vocabulary.decode(Sentence{ids[0], line_feed, vocabulary.end_id()}), "the ");
}

TEST(Vocabulary, TwoSegmentersShareOneTable) {
  const ScratchFolder folder;
  const Vocabulary saved({"▁Hund", "<unk>", "▁dog", "▁der", "</s>", "▁the"},
                         {.end = 4, .unknown = 1},
                         {learned_from("the dog runs\n"), learned_from("der Hund\n")});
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

TEST(LearnBpe, SamplesFromTheWholeCorpus) {
  std::string text;
  for (int line = 0; line < 2000; ++line) text += line < 1000 ? "early\n" : "late\n";
  EXPECT_THAT(learned_from(text).pieces(), testing::IsSupersetOf({"▁early", "▁late"}));
}

}  // namespace
}  // namespace attend
