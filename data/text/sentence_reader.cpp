#include "data/text/sentence_reader.h"

#include "core/base/errors.h"
#include "core/base/log.h"
#include "data/text/other_formats.h"

namespace attend {

std::string describe(Flaw flaw) {
  switch (flaw) {
    case Flaw::kInvalidUtf8:
      return "found bytes that are not UTF-8 (Latin-1, perhaps, which iconv converts)";
    case Flaw::kOverlong:
      return fmt::format("found more than the {} MiB that a line may have", kMostLineBytes >> 20);
    case Flaw::kColumns:
      return "found other columns, keys or languages than are needed";
    case Flaw::kMalformed:
      return "found a row that its format does not allow";
    case Flaw::kNone:
      break;
  }
  return {};
}

void warn_of_flaw(Flaw flaw, const LineExamples& lines, const std::string& file,
                  std::string_view outcome) {
  if (lines.count == 0) return;
  log::warn("{}, {}: {}. {} line(s) {}", file, lines.describe(), describe(flaw), lines.count,
            outcome);
}

SentenceReader::SentenceReader(const std::string& path, TextForm form, Role role,
                               std::string author)
    : stream_(open_file(path)),
      name_(stream_->name()),
      form_(form),
      role_(role),
      author_(std::move(author)) {}

SentenceReader::SentenceReader(ByteStreamPtr file)
    : stream_(std::move(file)), name_(stream_->name()) {}

// Not in the constructor: one program may be writing two pipes, and both must be open first.
void SentenceReader::start() {
  stream_ = as_text(std::move(stream_));
  if (form_ == TextForm::kAny) refuse_structured_text(*stream_);
  if (form_ == TextForm::kAny && is_markup(stream_->peek())) {
    versions_ = choose_versions(read_test_set(*stream_), role_, author_, name_);
  } else if (author_.empty()) {
    lines_.emplace(*stream_);
  } else {
    throw InputError("{} is plain text, so there is no system '{}' to choose", name_, author_);
  }
}

bool SentenceReader::next_unchecked(std::string& sentence) {
  if (lines_) return lines_->next(sentence);
  std::vector<std::string>& segments = versions_.front().segments;
  if (lines_read_ == std::ssize(segments)) return false;
  sentence = std::move(segments[lines_read_]);
  return true;
}

bool SentenceReader::next(std::string& sentence) {
  constexpr int64_t kLinesBetweenChecks = 5000;
  if (!lines_ && versions_.empty()) start();
  const bool has_more = next_unchecked(sentence);
  if (has_more) {
    ++lines_read_;
    const bool is_overlong = lines_ ? lines_->was_cut() : sentence.size() > kMostLineBytes;
    flaw_ = encoding_.add(sentence, lines_read_) ? Flaw::kNone : Flaw::kInvalidUtf8;
    if (is_overlong) flaw_ = Flaw::kOverlong;
  }
  if (!has_more || lines_read_ % kLinesBetweenChecks == 0) {
    encoding_.refuse_if_too_many_invalid(name_);
  }
  return has_more;
}

bool SentenceReader::next_version() {
  if (versions_.size() <= 1) return false;
  versions_.erase(versions_.begin());
  lines_read_ = 0;
  return true;
}

}  // namespace attend
