#include <algorithm>

#include "core/base/errors.h"
#include "data/pairs/pair_source.h"
#include "data/text/utf8.h"

namespace attend {
namespace {

class TwoFiles : public PairSource {
 public:
  TwoFiles(const std::string& source, const std::string& target)
      : source_(source), target_(target, Role::kReference) {}

  bool next(PairAsRead& pair) override {
    const bool has_source = source_.next(pair.text.source);
    const bool has_target = target_.next(pair.text.target);
    pair.flaw = std::max(source_.flaw(), target_.flaw());
    pair.line = source_.lines_read();
    if (has_source == has_target) return has_source;

    SentenceReader& longer = has_source ? source_ : target_;
    std::string& line = has_source ? pair.text.source : pair.text.target;
    bool rest_is_blank = is_blank(line);
    while (longer.next(line)) rest_is_blank = rest_is_blank && is_blank(line);
    if (rest_is_blank) return false;
    const bool has_one_line = std::min(source_.lines_read(), target_.lines_read()) == 1;
    throw InputError(
        "{} has {} lines, but {} has {}: line n of one must be the translation of line n of the "
        "other{}",
        source_.name(), source_.lines_read(), target_.name(), target_.lines_read(),
        has_one_line ? ". Only LF ends a line: convert CR-only line ends with tr '\\r' '\\n'" : "");
  }

  std::optional<double> fraction_read() const override { return source_.fraction_read(); }

 private:
  SentenceReader source_;
  SentenceReader target_;
};

}  // namespace

PairSourcePtr open_two_files(const std::string& source, const std::string& target) {
  return std::make_unique<TwoFiles>(source, target);
}

}  // namespace attend
