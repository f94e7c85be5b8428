#pragma once

#include "runtime/machine/machine.h"

// The whole simfabric command, alone or as one of a cluster. Returns its exit status.
int simfabric_main(int argc, char **argv, const Cluster *joined);
