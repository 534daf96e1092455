#pragma once

#include "ir/matrix.hpp"
#include "passes/loops.hpp"
#include "passes/pipeline.hpp"

/// One element of D = A * B + C.
namespace cuberef::passes::matrix {

/// Gives the two factors at a position along k, as `as_factor` made them.
using Factors = std::function<std::pair<Term, Term>(Term)>;

/// The type in which factors are multiplied: i32, f32 or f64.
Scalar factor_type(const Product& product);
Term as_factor(Term element, const Product& product);

/// `c` plus the k products. Integers wrap.
Term sum_products(const Product& product, MatrixRule rule, const Factors& factors, Term c);

/// The fma chain in f32, for factors that their scales have taken to f64.
Term sum_scaled_products(const Product& product, const Factors& factors, Term c);

} // namespace cuberef::passes::matrix
