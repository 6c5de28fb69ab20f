#include "train/distil/student_check.h"

namespace attend {

Job trial_job(const TrainRequest& request, size_t texts, const Hardware& hardware) {
  RunSettings settings = settings_for(request);
  const Dataset data(request.data);
  if (!data.vocabularies().target().parts().language_tokens.empty()) {
    throw InputError(
        "the vocabulary of {} has a teacher's language tokens, which a student does not learn: "
        "prepare the text without --vocab, and give the teacher its --tag and --prefix",
        request.data);
  }
  const size_t own = data.training().parts().size();
  for (const auto& [key, weights] :
       {std::pair("train.corpus_weights", &settings.config.data.corpus_weights),
        {"train.reweight_to", &settings.config.data.reweight_to}}) {
    if (weights->empty() || texts == 0) continue;
    if (weights->size() != own + texts) {
      throw InputError(
          "{} has {} number(s): give one for each of the data's {} corpora, and then one for each "
          "--text",
          key, weights->size(), own);
    }
    weights->clear();
  }
  return {request, std::move(settings), hardware};
}

}  // namespace attend
