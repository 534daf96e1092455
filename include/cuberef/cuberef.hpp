#pragma once

#include <cuberef/device.hpp>
#include <cuberef/program.hpp>
