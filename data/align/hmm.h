#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

// One direction of the hidden Markov model of Vogel et al. 1996. Each observed word comes from one
// word of the other side, its state, or from none. A word from none leaves the state as it was.
namespace attend {

// The probability of moving by so many words from one state to the next.
struct Jumps {
  static constexpr int64_t kReach = 7;

  std::array<float, 2 * kReach + 1> near;  // from -kReach to kReach
  float far;                               // shared equally by all words of the sentence
};

struct Emissions {
  int64_t states;
  std::vector<float> linked;    // [observed words, states]: the weight of a word from that state
  std::vector<float> unlinked;  // [observed words]: the weight of a word from no state
};

// Replaces emissions.linked with the probability of each link, by the forward-backward algorithm.
void replace_with_posteriors(Emissions& emissions, const Jumps& jumps);

}  // namespace attend
