#include "data/pair_reader.h"

#include "core/errors.h"
#include "core/files.h"
#include "core/progress.h"
#include "data/utf8.h"

namespace attend {

PairReader::PairReader(const ParallelFiles& files) : source_(files.source), target_(files.target) {}

bool PairReader::next(TextPair& pair) {
  const bool has_source = source_.next(pair.source);
  const bool has_target = target_.next(pair.target);
  if (has_source == has_target) return has_source;

  LineReader& longer = has_source ? source_ : target_;
  for (std::string line; longer.next(line);) continue;
  throw InputError(
      "{} has {} lines, but {} has {}: line n of one must be the translation of line n of the "
      "other",
      source_.name(), source_.lines_read(), target_.name(), target_.lines_read());
}

ParallelFiles spool(const ParallelFiles& pipes, const fs::path& folder) {
  constexpr size_t kBytesPerWrite = 16 << 20;
  fs::create_directories(folder);
  const ParallelFiles copies{folder / "source", folder / "target"};
  // Reading a copy drops just the mark and the CRs added here, so each line comes back as it was.
  TextPair unwritten{std::string(kByteOrderMark), std::string(kByteOrderMark)};
  const auto write = [&] {
    for (const Side side : kSides) append_to_file(copies[side], std::exchange(unwritten[side], {}));
  };

  Progress progress("Reading from a pipe");
  PairReader reader(pipes);
  for (TextPair pair; reader.next(pair);) {
    for (const Side side : kSides) unwritten[side].append(pair[side]).append("\r\n");
    if (unwritten.source.size() + unwritten.target.size() >= kBytesPerWrite) {
      write();
      progress.update(fmt::format("{} pairs", reader.pairs_read()));
    }
  }
  write();
  return copies;
}

}  // namespace attend
