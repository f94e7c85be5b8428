#pragma once

// The whole simfabric command. Returns its exit status.
int simfabric_main(int argc, char **argv);
