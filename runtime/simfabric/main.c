#include "runtime/simfabric/simfabric.h"

int main(int argc, char **argv) { return simfabric_main(argc, argv); }
