// Bias + activation.
namespace attend::kernels::cpu::HWY_NAMESPACE {

struct Relu {
  static Vector value(Vector x) { return hn::IfThenZeroElse(x < splat(0), x); }  // keeps a NaN
  static Vector slope(Vector output, Vector /*bias*/) {
    return hn::IfThenElseZero(output > splat(0), splat(1));
  }
};

struct Swish {
  static Vector value(Vector x) { return x * sigmoid(x); }
  static Vector slope(Vector input, Vector bias) {
    const Vector x = input + bias;
    const Vector gate = sigmoid(x);
    return gate * (splat(1) + x * (splat(1) - gate));
  }
};

struct Gelu {
  static Vector density(Vector x) {
    return exp_of_negative(x * x * splat(-0.5F)) *
           splat(std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>);
  }
  // The normal distribution function, by Abramowitz and Stegun's formula 26.2.17.
  static Vector distribution(Vector x) {
    const Vector t = splat(1) / hn::MulAdd(hn::Abs(x), splat(0.2316419F), splat(1));
    Vector series = splat(0);
    for (const float b : {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F}) {
      series = (series + splat(b)) * t;
    }
    const Vector tail = density(x) * series;
    return hn::IfThenElse(x < splat(0), tail, splat(1) - tail);
  }
  static Vector value(Vector x) { return x * distribution(x); }
  static Vector slope(Vector input, Vector bias) {
    const Vector x = input + bias;
    return hn::MulAdd(x, density(x), distribution(x));
  }
};

template <class Body>
HWY_INLINE void with_activation(Activation activation, Body body) {
  switch (activation) {
    case Activation::kRelu:
      return body(Relu{});
    case Activation::kGelu:
      return body(Gelu{});
    case Activation::kSwish:
      return body(Swish{});
  }
}

inline void bias_activation_forward(const BiasActivation& op) {
  parallel_for(op.shape.rows, op.shape.width, [&](Range rows, int64_t /*part*/) {
    with_activation(op.activation, [&, bias = op.bias](auto function) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const float* input = row_of(op.input, op.shape, row);
        float* output = row_of(op.output, op.shape, row);
        const RowDropout dropout(op.dropout, row);
        for_vectors(op.shape.width, [&](auto at) {
          at.store(dropout(function.value(at.load(input) + at.load(bias)), at.column), output);
        });
      }
    });
  });
}

inline void bias_activation_backward(const BiasActivation& op) {
  const int64_t width = op.shape.width;
  const int64_t parts = parallel_for(op.shape.rows, width, [&](Range rows, int64_t part) {
    float* bias_sum = op.scratch.data + part * width;
    std::fill_n(bias_sum, width, 0);
    with_activation(op.activation, [&, bias = op.bias](auto function) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const float* input = row_of(op.input, op.shape, row);
        const float* output_gradient = row_of(op.output_gradient, op.shape, row);
        float* input_gradient = row_of(op.input_gradient, op.shape, row);
        const RowDropout dropout(op.dropout, row);
        for_vectors(width, [&](auto at) {
          const Vector gradient = dropout(at.load(output_gradient), at.column) *
                                  function.slope(at.load(input), at.load(bias));
          at.store(gradient, input_gradient);
          at.add(gradient, bias_sum);
        });
      }
    });
  });
  add_partial_sums(op.scratch.data, parts, width, width, op.bias_gradient);
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
