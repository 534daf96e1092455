#include "fuzzing_1.inc"
