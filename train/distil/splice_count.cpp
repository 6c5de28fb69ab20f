#include "train/distil/splice_count.h"

#include <cmath>

#include "data/text/sentence_reader.h"

namespace attend {

int64_t suitable_splices(const Job& trial, std::span<const std::string> texts) {
  constexpr double kEpochsOfStudent = 5;
  constexpr int64_t kMostSplices = 4;  // then the teaching takes about as long as the training
  if (trial.config.stopping.epochs > 0) return 0;  // splices would make each epoch longer
  const double epochs = trial.auto_choice ? trial.auto_choice->epochs : trial.length().epochs();
  const auto pairs = static_cast<double>(trial.data.training().pairs());
  double lacking = (epochs / kEpochsOfStudent - 1) * pairs;
  for (const std::string& path : texts) {
    SentenceReader lines(path);
    for (std::string line; lacking > 0 && lines.next(line);) --lacking;
  }
  return std::clamp<int64_t>(std::llround(lacking / pairs), 0, kMostSplices);
}

}  // namespace attend
