#include "train/distil/student_data.h"

#include "core/base/files.h"
#include "core/base/log.h"
#include "data/prepare/prepare.h"

namespace attend {

static std::vector<LabelledFiles> texts_of(std::span<const EvaluationRecord> sets,
                                           const fs::path& folder) {
  std::vector<LabelledFiles> texts;
  for (const auto& [corpus, text] : sets) {
    ParallelFiles files{{folder / text.source.name, folder / text.target.name}};
    files.form = TextForm::kPlain;
    texts.push_back({files, {.name = corpus.name}});
  }
  return texts;
}

void prepare_student_data(const DistilFolder& folder, const Dataset& data, size_t texts,
                          const ModelConfig& student, const std::atomic<bool>& stop_requested) {
  const DataManifest manifest = DataManifest::read(data.folder());
  // The user has accepted the data once, and cannot mend what the teacher has made of it.
  PrepareOptions options{
      .validation = texts_of(manifest.validation, data.folder()),
      .test = texts_of(manifest.test, data.folder()),
      .out = folder.student_data(),
      .guard = {.is_forced = true},
      .vocabulary = {.ready = data.folder()},
      .cleaning = {.max_length =
                       std::min<int64_t>(manifest.max_length, student.length_limit() - /*</s>*/ 1)},
      .aligns = true,
      .stop = &stop_requested};
  options.cleaning.drop_overlap = texts > 0;  // the data's own sources have been through that
  std::vector<std::string> names = data.training().names();
  for (size_t number = 1; number <= texts; ++number) {
    std::string name = fmt::format("text{}", number);
    while (std::ranges::count(names, name) > 0) name += '_';
    names.push_back(name);
  }
  for (const std::string& name : names)
    options.training.push_back({{{folder.taught_pairs(options.training.size())}}, {.name = name}});
  try {
    prepare(std::move(options));
  } catch (const PrepareStopped&) {
    log::info("Stopped before the student's data was whole. The same command makes it anew");
  }
}

}  // namespace attend
