#include "data/stream/transform.h"

namespace attend {

// Deletes source tokens at random, but never a tag.
class TokenDropout : public Transform {
 public:
  explicit TokenDropout(const TransformSetup& setup) : setup_(setup) {}

  void apply(Example& example, Random& random) const override {
    std::erase_if(example.tokens.source, [&](TokenId id) {
      return random.uniform() < setup_.rate && !setup_.vocabularies.is_tag(id);
    });
  }

 private:
  TransformSetup setup_;
};

const bool kHasTokenDropout = Transforms::add<TokenDropout>("token_dropout");

}  // namespace attend
