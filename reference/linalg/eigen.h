// The CPU's side of linalg.h.
#pragma once

#include "linalg/linalg.h"

namespace podium::reference::eigen {

void multiply(Form form, const Matrices& a, const Matrices& b, const Matrices& c, double alpha,
              double beta);
bool factor_cholesky(double* a, Index n);
void factor_qr(double* a, Index n);

}  // namespace podium::reference::eigen
