#pragma once

#include <cuberef/device.hpp>
