#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <string>
#include <vector>

#include "core/config/decoding_options.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// What is asked of the output for one sentence.
struct OutputRequest {
  int64_t length_limit;  // the most tokens, with the prefix and without </s>
  TokenIds prefix;       // the tokens that it must begin with
};

// Which tokens an output may go on with. It must have something to read before it ends, and its
// byte pieces must spell whole, printable characters.
//
// The rules choose among tokens and change no probability, so scores stay the model's own.
class OutputRules {
 public:
  OutputRules(const Vocabularies& vocabularies, OutputBans bans,
              std::span<const TokenId> masked = {});

  // What may follow some tokens.
  class Next {
   public:
    bool allows(TokenId token) const;
    bool must_end() const { return room_ <= 0; }

   private:
    friend OutputRules;
    Next(const OutputRules& rules, int64_t room) : rules_(&rules), room_(room) {}
    bool allows_byte(char byte) const;

    const OutputRules* rules_;
    int64_t room_;
    TokenId forced_ = kNoToken;  // the prefix's next token
    bool has_text_ = false;
    std::string unfinished_;        // the first bytes of a character
    std::vector<int32_t> repeats_;  // the units that would complete an n-gram a second time
  };
  Next after(std::span<const TokenId> tokens, const OutputRequest& request) const;

  // For an output that the length limit has ended inside a character.
  void drop_unfinished_character(TokenIds& tokens) const;

  // Equal for outputs that read the same, though they are spelled in other pieces.
  std::string text_of(TokenIds tokens) const;

  TokenId end_id() const { return end_id_; }

 private:
  // A token is of one of these kinds, or is a byte piece and has its value, 0 to 255.
  enum Kind : int16_t { kVisible = -1, kInvisible = -2, kEnd = -3, kBanned = -4 };

  Vocabulary vocabulary_;       // the target's
  std::vector<int16_t> kinds_;  // [vocabulary]
  TokenId end_id_;
  int64_t repeated_ngram_;
  bool escapes_word_marks_ = false;
};

// The slow path, for the few rows whose likeliest tokens the rules forbid: the log-softmax of those
// `rows` of `logits` on the host, as fp32 [rows, classes], with -inf at each forbidden token.
// `next` has an entry for each row of `logits`. Where nothing else is allowed, </s> is.
at::Tensor allowed_log_probabilities(const at::Tensor& logits, const std::vector<int64_t>& rows,
                                     std::span<const OutputRules::Next> next, TokenId end_id);

}  // namespace attend
