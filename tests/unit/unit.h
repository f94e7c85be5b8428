#pragma once

#include <check.h>

// Each unit test program defines this, to add its tests.
void add_tests(TCase *tests);
