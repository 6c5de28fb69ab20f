#include "train/distil/source_readers.h"

#include <map>
#include <unordered_set>

#include "data/noise/words.h"
#include "data/text/sentence_reader.h"
#include "train/distil/splicer.h"

namespace attend {
namespace {

// As text, since the teachers may have another vocabulary than the data.
SourceLine source_of(const Corpus& corpus, int64_t pair, const Vocabularies& vocabularies) {
  const TokenIds source = corpus.sentence(pair, Side::kSource);
  const bool has_tag = vocabularies.is_tag(source.front());
  return {has_tag ? vocabularies.source().piece(source.front()) : "",
          vocabularies.source().decode(std::span(source).subspan(has_tag ? 1 : 0))};
}

// The folded_hash() of each source of the validation and test sets.
std::unordered_set<uint64_t> held_out_sources(const Dataset& data) {
  const DataManifest manifest = DataManifest::read(data.folder());
  std::unordered_set<uint64_t> hashes;
  for (const auto* sets : {&manifest.validation, &manifest.test}) {
    for (const EvaluationRecord& set : *sets) {
      const Corpus corpus(data.folder(), {set.corpus});
      for (int64_t pair = 0; pair < corpus.pairs(); ++pair)
        hashes.insert(folded_hash(source_of(corpus, pair, data.vocabularies()).text));
    }
  }
  return hashes;
}

// Sources of different tags may be of different languages, so each tag has its own donors. Of a
// large corpus they are an even sample, which bounds the memory.
std::map<std::string, Splicer> splicers_by_tag(const Dataset& data, Range pairs) {
  constexpr int64_t kMostDonors = 250'000;
  const int64_t count = std::min(pairs.size(), kMostDonors);
  std::map<std::string, std::vector<std::string>> donors;
  for (int64_t i = 0; i < count; ++i) {
    SourceLine line =
        source_of(data.training(), pairs.begin + i * pairs.size() / count, data.vocabularies());
    donors[line.tag].push_back(std::move(line.text));
  }
  std::map<std::string, Splicer> splicers;
  for (auto& [tag, texts] : donors) splicers.try_emplace(tag, std::move(texts));
  return splicers;
}

class PreparedSources : public SourceReader {
 public:
  PreparedSources(const Dataset& data, Range pairs, int64_t splices)
      : data_(data), pairs_(pairs), lines_((1 + splices) * pairs.size()) {}

  bool next(SourceLine& line) override {
    if (lines_read_ == lines_) return false;
    const int64_t pair = pairs_.begin + lines_read_ % pairs_.size();
    line = source_of(data_.training(), pair, data_.vocabularies());
    if (lines_read_++ < pairs_.size()) {
      line.reference =
          data_.vocabularies().target().decode(data_.training().sentence(pair, Side::kTarget));
    } else {
      line = splice_of(line);
    }
    return true;
  }
  std::optional<double> fraction_read() const override {
    return 1.0 * lines_read_ / std::max<int64_t>(lines_, 1);
  }

 private:
  // Where there is no splice, returns a blank line, which teaches nothing.
  SourceLine splice_of(const SourceLine& start) {
    if (splicers_.empty()) {
      splicers_ = splicers_by_tag(data_, pairs_);
      held_out_ = held_out_sources(data_);
    }
    const auto splicer = splicers_.find(start.tag);
    if (splicer == splicers_.end()) return {};
    Random random(derive_key("splice", {static_cast<uint64_t>(lines_read_)}));
    std::string text = splicer->second.splice(start.text, random);
    if (text.empty() || held_out_.contains(folded_hash(text))) return {};
    return {start.tag, std::move(text)};
  }

  const Dataset& data_;
  Range pairs_;
  int64_t lines_;
  int64_t lines_read_ = 0;
  std::map<std::string, Splicer> splicers_;  // made for the first splice, and so is held_out_
  std::unordered_set<uint64_t> held_out_;
};

class TextSources : public SourceReader {
 public:
  explicit TextSources(std::string path) : path_(std::move(path)) {}

  // A damaged line is read as an empty one, which teaches nothing.
  bool next(SourceLine& line) override {
    if (!lines_) lines_.emplace(path_);
    if (lines_->next(line.text)) {
      if (lines_->flaw() == Flaw::kNone) return true;
      damaged_[lines_->flaw()].add(lines_->lines_read());
      line.text.clear();
      return true;
    }
    for (const auto& [flaw, lines] : std::exchange(damaged_, {}))
      warn_of_flaw(flaw, lines, path_, "dropped");
    return false;
  }
  std::optional<double> fraction_read() const override { return lines_->fraction_read(); }

 private:
  std::string path_;
  std::optional<SentenceReader> lines_;
  std::map<Flaw, LineExamples> damaged_;
};

}  // namespace

std::unique_ptr<SourceReader> prepared_sources(const Dataset& data, Range pairs, int64_t splices) {
  return std::make_unique<PreparedSources>(data, pairs, splices);
}

std::unique_ptr<SourceReader> text_sources(std::string path) {
  return std::make_unique<TextSources>(std::move(path));
}

}  // namespace attend
