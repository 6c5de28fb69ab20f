#include "tests/fuzz/targets.h"

#include <fstream>

#include "checkpoint/manifest.h"
#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/base/utf8.h"
#include "core/config/config_file.h"
#include "core/config/sweep_file.h"
#include "data/fetch/fetched_corpus.h"
#include "data/manifest.h"
#include "data/noise/mojibake.h"
#include "data/noise/words.h"
#include "data/pairs/pair_reader.h"
#include "data/shortlist/shortlist.h"
#include "data/text/characters.h"
#include "data/text/sentence_splitter.h"
#include "data/verbatim/restore/invented_spans.h"
#include "data/verbatim/restore/place_elements.h"
#include "data/verbatim/restore/stand_ins.h"
#include "data/verbatim/spans.h"
#include "data/vocabulary/vocabularies.h"
#include "data/vocabulary/word_list.h"
#include "interop/files/marian_items.h"
#include "interop/files/npy.h"
#include "interop/files/pickle.h"
#include "score/bleu.h"
#include "score/chrf.h"
#include "tests/support/numbered_vocabulary.h"
#include "tests/support/scratch_folder.h"

namespace attend {
namespace {

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

fs::path as_file(std::string_view bytes, const char* name = "input") {
  static const ScratchFolder folder;
  std::ofstream(folder / name, std::ios::binary) << bytes;  // without the wait for the disk
  return folder / name;
}

// Compression, UTF-16, lines and columns.
void fuzz_text(std::string_view bytes) {
  const std::string file = as_file(bytes);
  SentenceReader sentences(file);
  for (std::string line; sentences.next(line);) {
    require(line.find('\n') == std::string::npos, "a sentence holds a line feed");
    require(is_valid_utf8(line) || sentences.flaw() != Flaw::kNone, "a flaw went unnoticed");
  }
  PairReader pairs({{file, ""}});
  for (TextPair pair; pairs.next(pair);) continue;
}

// With columns by name, by number, or left to the file.
template <PairFormat kFormat>
void fuzz_pairs(std::string_view bytes) {
  const bool has_names = bytes.find("de") != std::string_view::npos;
  const char* const columns = has_names ? "en,de" : bytes.starts_with('1') ? "2,3" : "";
  PairReader pairs({{as_file(bytes), ""}, Columns::parse(columns), kFormat});
  for (TextPair pair; pairs.next(pair);) {
    const std::string both = pair.source + ' ' + pair.target;
    require(both.find('\n') == std::string::npos, "a sentence holds a line feed");
    require(is_valid_utf8(both) || pairs.flaw() != Flaw::kNone, "a flaw went unnoticed");
  }
}

void fuzz_sentences(std::string_view bytes) {
  static SentenceSplitter splitter("", {.openers{"A"}});
  std::string joined;
  for (const std::string_view sentence : splitter.split(bytes)) joined += sentence;
  require(joined == bytes, "the sentences are not the whole line");
}

void fuzz_words(std::string_view bytes) {
  has_mojibake(bytes);
  ScannedSentence sentence;
  sentence.scan(bytes);
  require(std::ssize(sentence.words) <= sentence.letters + sentence.digits, "a word is empty");
  require(sentence.hash == folded_hash(fmt::format(" {} ", bytes)), "spaces change the hash");
}

// The line's first half is the source, and the second is what the model makes of each run.
void fuzz_verbatim(std::string_view bytes) {
  from_pharaoh(bytes);
  if (!is_valid_utf8(bytes)) return;
  const std::string line = as_printable_line(utf8_prefix(bytes, bytes.size() / 2));
  const std::string translation =
      as_printable_line(bytes.substr(utf8_prefix(bytes, bytes.size() / 2).size()));
  const MarkedLine marked = MarkedLine::take_apart(
      line, {static_cast<MarkedLine::Options::StandIns>(bytes.size() % 2), bytes.size() % 5 == 0});
  Random random(hash64(bytes));
  std::string output;
  for (const TextRun& run : marked.runs) {
    const std::vector<WordPart> parts = word_parts(slice(marked.plain, run.bytes));
    OutputWords words = words_of(translation, run.bytes);
    for (OutputWord& word : parts.empty() ? std::span<OutputWord>() : std::span(words))
      word.sources = {{parts[random.below(parts.size())].bytes.relative_to(-run.bytes.begin), 1}};
    restore_stand_ins(words, run.bytes, marked);
    drop_invented_spans(words, slice(marked.plain, run.bytes), marked);
    write_with_elements(words, run, marked, output += run.before);
  }
  output += marked.after;
  require(is_valid_utf8(output), "a character is torn");
  for (const VerbatimSpan& span : find_verbatim(line)) {
    require(span.kind == VerbatimSpan::Kind::kEntity || bytes.size() % 5 == 0 ||
                output.find(slice(line, span.bytes)) != std::string::npos,
            "a span is lost");
  }
}

void fuzz_markup(std::string_view bytes) {
  const auto role = static_cast<Role>(bytes.size() % 3);
  for (const Version& version : choose_versions(parse_markup(bytes, "input"), role, "", "input")) {
    for (const std::string& segment : version.segments) {
      require(segment.find('\n') == std::string::npos, "a segment holds a line feed");
    }
  }
}

void fuzz_dictionary(std::string_view bytes) {
  const Vocabulary vocabulary = read_dictionary(SentenceReader(as_file(bytes)));
  join_subwords(vocabulary.decode(vocabulary.encode(bytes)));
}

void fuzz_config(std::string_view bytes) {
  const std::string written = to_yaml(load_config(as_file(bytes)));
  require(to_yaml(load_config(as_file(written))) == written, "a config does not read back");
}

void fuzz_sweep(std::string_view bytes) {
  for (const Variation& variation : load_sweep(as_file(bytes), {})) {
    require(fs::path(variation.name).filename() == variation.name && variation.name != "..",
            "a run leaves its folder");
  }
}

void fuzz_pickle(std::string_view bytes) {
  Unpickler(bytes, "input").next().find("model");
}

void fuzz_npy(std::string_view bytes) {
  const NpyArray array = NpyArray::parse(bytes, "input");
  const std::string written = array.to_file();
  require(written.size() - array.values.size() > 512 ||
              NpyArray::parse(written, "output").shape == array.shape,
          "an array does not read back");
}

void fuzz_marian_bin(std::string_view bytes) {
  const std::vector<MarianItem> items = parse_marian_bin(bytes, "input");
  const std::string written = to_marian_bin(items);
  const auto are_equal = [](const MarianItem& a, const MarianItem& b) {
    return a.name == b.name && a.type == b.type && a.shape == b.shape && a.values == b.values;
  };
  require(std::ranges::equal(parse_marian_bin(written, "output"), items, are_equal),
          "the items do not read back");
  for (const MarianItem& item : items) {
    const size_t factor = item.type == MarianItem::kIntgemm8 ? sizeof(float) : 0;
    require(item.values.size() == elements_of(item.shape) * (item.type & 0xff) + factor,
            "an item does not fill its shape");
  }
}

// `bytes` follow the file's magic number and checksum, or no change would get past those.
void fuzz_shortlist(std::string_view bytes) {
  static const Vocabularies vocabularies = numbered_vocabulary(5);
  const Shortlist read = Shortlist::from_file(Shortlist::signed_file(bytes), vocabularies, "input");
  const Shortlist again = Shortlist::from_file(read.to_file(), vocabularies, "output");
  for (const TokenId source : {0, 1, 2, 3}) {
    const TokenIds found = read.candidates({&source, 1}, {}, vocabularies);
    require(found.back() < 5 && found == again.candidates({&source, 1}, {}, vocabularies),
            "a list does not read back");
  }
}

void fuzz_description(std::string_view bytes) {
  for (const Download& download : CorpusDescription::parse(std::string(bytes), "in").downloads) {
    for (const std::string& name : download.yields()) {
      require(fs::path(name).filename() == name && name != "..", "a file leaves its folder");
    }
  }
}

// The JSON beside data, vocabularies, checkpoints and fetched text.
void fuzz_manifest(std::string_view bytes) {
  const auto is = [&](std::string_view format) { return bytes.find(format) < 100; };
  if (is("attend-data")) {
    DataManifest::read(as_file(bytes, DataManifest::kFile).parent_path());
  } else if (is("attend-vocabulary")) {
    Vocabularies::load(as_file(bytes, "vocabulary.json").parent_path());
  } else if (is("attend-corpus")) {
    FetchedCorpus::read(as_file(bytes, FetchedCorpus::kFile).parent_path());
  } else {
    std::string text(bytes);  // signed, or no change would get past its checksum
    if (const size_t blank = text.find(std::string(16, '0')); blank != std::string::npos) {
      text.replace(blank, 16, fmt::format("{:016x}", hash64(bytes)));
    }
    Manifest::read(as_file(text, "manifest.json").parent_path());
  }
}

// The tokenizers and the n-grams of BLEU and chrF.
void fuzz_score(std::string_view bytes) {
  const std::string hypothesis(bytes.substr(0, bytes.size() / 2));
  const std::string reference(bytes.substr(bytes.size() / 2));
  const BleuOptions options{.tokens =
                                static_cast<BleuTokens>(bytes.size() % bleu_tokenizers().size())};
  for (const double score : {bleu_score(count_bleu(hypothesis, {&reference, 1}, options)),
                             chrf_score(count_chrf(hypothesis, {&reference, 1}))}) {
    require(score >= 0 && score <= 100.001, "a score is out of range");
  }
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> targets{
      {"config", fuzz_config},
      {"csv", fuzz_pairs<PairFormat::kCsv>},
      {"description", fuzz_description},
      {"dictionary", fuzz_dictionary},
      {"jsonl", fuzz_pairs<PairFormat::kJsonLines>},
      {"manifest", fuzz_manifest},
      {"marian-bin", fuzz_marian_bin},
      {"markup", fuzz_markup},
      {"npy", fuzz_npy},
      {"pickle", fuzz_pickle},
      {"score", fuzz_score},
      {"sentences", fuzz_sentences},
      {"shortlist", fuzz_shortlist},
      {"sweep", fuzz_sweep},
      {"text", fuzz_text},
      {"tmx", fuzz_pairs<PairFormat::kTmx>},
      {"verbatim", fuzz_verbatim},
      {"words", fuzz_words},
      {"xliff", fuzz_pairs<PairFormat::kXliff>}};
  return targets;
}

}  // namespace attend
