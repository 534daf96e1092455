#pragma once

#include <cuberef/device.hpp>
#include <cuberef/dsl/atomic.hpp>
#include <cuberef/dsl/builtins.hpp>
#include <cuberef/dsl/control.hpp>
#include <cuberef/dsl/functions.hpp>
#include <cuberef/dsl/kernel.hpp>
#include <cuberef/dsl/matrix.hpp>
#include <cuberef/layout/tensor_map.hpp>
#include <cuberef/program.hpp>
#include <cuberef/queue.hpp>
