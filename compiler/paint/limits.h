// Paint's limits, each well above real use. docs/limits.md lists them.
#pragma once

enum {
    MAX_PAINT_NESTING = 256,     // open brackets
    MAX_EVALUATION_DEPTH = 2000, // operators, calls and includes under way
    MAX_EVALUATION_STEPS = 4000000,
    MAX_COORDINATE = 1000000, // of a region that is yet to be moved onto the fabric
    MAX_GEO_VARIABLES = 64,   // with x and y
    MAX_KERNEL_ARGUMENTS = 1024,
    MAX_PAINT_NAME_BYTES = 1024, // also of a string, and of nested names, joined
    MAX_REPLICATION_DEPTH = 16,  // counting those of two copies or more
    MAX_REGION_NODES = 2000000,  // once shared regions and copies that differ are written out
    MAX_MARKS_ON_A_PE = 1000,
    MAX_DISTINCT_PES = 1000000,  // more than a wafer has
    MAX_PAINTING_WORK = 1 << 30, // a few seconds
    WORK_FOR_A_BYTE = 8,         // of names and settings
    MAX_KERNELS = 65536,
    MAX_KERNEL_BYTES = 256 << 20, // of all their objects
    MAX_TERMINAL_PES = 16384,
    MAX_MAP_LINES = 2000000,
};
