#include <unistd.h>

#include <array>
#include <future>

#include "core/base/random.h"
#include "core/base/utf8.h"
#include "data/prepare/cleaner.h"
#include "data/text/sentence_reader.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> read_lines(const std::string& path) {
  SentenceReader reader(path);
  std::vector<std::string> lines;
  for (std::string line; reader.next(line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> lines_of(std::string_view content) {
  const ScratchFolder folder;
  return read_lines(folder.write("text", content));
}

std::string repeated(std::string_view line, int count) {
  std::string text;
  while (count-- > 0) text += line;
  return text;
}

// Gives one byte at a time, as a slow pipe may.
class Trickle : public ByteStream {
 public:
  explicit Trickle(std::string_view bytes) : ByteStream("trickle"), bytes_(bytes) {}
  std::optional<double> fraction_read() const override { return {}; }

 private:
  std::string_view produce() override { return at_ < bytes_.size() ? bytes_.substr(at_++, 1) : ""; }
  bool is_idle() const override { return false; }

  std::string_view bytes_;
  size_t at_ = 0;
};

std::string trickled_text(std::string_view bytes) {
  return as_text(std::make_unique<Trickle>(bytes))->read_all(bytes.size() * 2);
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
  EXPECT_THAT(lines_of("PK00 is a postcode\n"), ElementsAre("PK00 is a postcode"));
}

TEST(LineReader, TextThatLooksLikeAnotherEncodingIsUtf8) {
  EXPECT_THAT(lines_of("+/v8 marks UTF-7\n"), ElementsAre("+/v8 marks UTF-7"));
}

TEST(SentenceReader, AStrayNulIsTextButALineOfUtf16IsNot) {
  const ScratchFolder folder;
  write_file(folder / "text", "one\0\nt\0w\0o\n\0x\0y\0\n"s);
  SentenceReader reader(folder / "text");
  std::vector<Flaw> flaws;
  for (std::string line; reader.next(line);) flaws.push_back(reader.flaw());
  EXPECT_THAT(flaws, ElementsAre(Flaw::kNone, Flaw::kNone, Flaw::kInvalidUtf8));
}

TEST(LineReader, GivesAShortLineBeforeTheNextIsWritten) {
  for (const std::string& first : {"B\n"s, "\xFF\xFE\x42\0\n\0"s}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe(ends.data()), 0);
    ASSERT_EQ(::write(ends[1], first.data(), first.size()), std::ssize(first));
    SentenceReader reader(fmt::format("/dev/fd/{}", ends[0]));
    std::string line;
    auto reading = std::async(std::launch::async, [&] { return reader.next(line); });
    EXPECT_EQ(reading.wait_for(std::chrono::seconds(10)), std::future_status::ready);
    for (const int end : ends) ::close(end);
    EXPECT_TRUE(reading.get());
    EXPECT_EQ(line, "B");
  }
}

TEST(LineReader, RefusesWhatIsNotText) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { read_lines(folder / "absent"); }, is_refused_with("absent", "No such file"));
  EXPECT_THAT([&] { read_lines(folder.path()); }, is_refused_with("is a folder"));
  EXPECT_THAT([] { lines_of("\xFF\xFE\0\0a\0\0\0"s); }, is_refused_with("UTF-32"));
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

TEST(SentenceReader, ReadsUtf16ThatIsCutAnywhere) {
  std::string units = "\xFF\xFE";  // the emoji's four bytes come to lie across a block's end
  for (int line = 0; line < 50'000; ++line) units += "\x3D\xD8\x00\xDE\n\0"s;
  EXPECT_TRUE(lines_of(units) == std::vector(50'000, "😀"s));
  EXPECT_THAT(lines_of("\xFE\xFF\0a\xDC\0\0\n\0b"s), ElementsAre("a\xFF", "b"));
  EXPECT_THAT([] { lines_of("\xFF\xFEx\0\n"s); }, is_refused_with("truncated"));
  EXPECT_THAT([] { lines_of("\xFF\xFEx\0\x3D\xD8"s); }, is_refused_with("truncated"));
}

TEST(SentenceReader, AnUnpairedSurrogateCostsNoOtherCharacter) {
  const std::string bytes = "\xFF\xFE\x3D\xD8x\0\x3D\xD8\x3D\xD8\x00\xDE\x00\xDE\x3D\xD8\n\0"s;
  const std::string text = "\xFFx\xFF😀\xFF\xFF";
  EXPECT_EQ(trickled_text(bytes), "\uFEFF" + text + "\n");
  EXPECT_THAT(lines_of(bytes + "y\0"s), ElementsAre(text, "y"));
}

TEST(SentenceReader, RefusesMoreThanAShareOfInvalidLines) {
  const auto lines_read = [](int ascii, int valid, int invalid) {
    return lines_of(repeated("a\n", ascii) + repeated("ä\n", valid) + repeated("\xE4\n", invalid))
        .size();
  };
  EXPECT_EQ(lines_read(990, 0, 10), 1000);
  EXPECT_THAT([&] { lines_read(989, 0, 11); },
              is_refused_with("line 990", "11 of the first 1000", "1%", "iconv -f windows-1252"));
  EXPECT_EQ(lines_read(800, 100, 100), 1000);
  EXPECT_THAT([&] { lines_read(800, 99, 101); }, is_refused_with("line 900", "over half"));
  EXPECT_EQ(lines_read(2, 0, 2), 4);
  EXPECT_THAT([&] { lines_read(1, 0, 2); }, is_refused_with("line 2"));
  EXPECT_THAT([&] { lines_read(20, 0, 3); }, is_refused_with("line 21"));
}

TEST(SentenceReader, ReadsSgmlThatIsNotXml) {
  EXPECT_THAT(lines_of("\n<SRCSET setid=x>\r\n<doc docid='a>b'><p><seg id=1> R&D: 1 < 2 </seg>\n"
                       "<SEG>&amp;lt; &#228;&#x20AC; &#xD800; &x;\ntwo</SEG><seg/></doc></srcset>"),
              ElementsAre("R&D: 1 < 2", "&lt; ä€ &#xD800; &x; two", ""));
  EXPECT_THAT(lines_of("<seg> is a tag"), ElementsAre("<seg> is a tag"));
  EXPECT_THAT([] { lines_of("<srcset>\n<seg>a</seg>"); }, is_refused_with("line 2", "</srcset>"));
  EXPECT_THAT([] { lines_of("<!DOCTYPE html><p>404"); }, is_refused_with("no <seg>"));
}

TEST(HashSet, KnowsWhatItHasSeenAsItGrows) {
  HashSet set;
  for (const bool is_new : {true, false}) {
    for (uint64_t i = 0; i < 50'000; ++i) ASSERT_EQ(set.insert(mix64(i)), is_new);
  }
}

}  // namespace
}  // namespace attend
