// Courses again, for lanes that all lie in one column of a gang. Down a chain, that is all that can
// move at a time.
#define NARROW_PLANES
#include "runtime/machine/pe/courses.c" // NOLINT(bugprone-suspicious-include)
