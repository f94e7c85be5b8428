// The subcommands of `tungsten`. Each takes the arguments from its own name on.
#pragma once

int tungsten_debug(int argc, char **argv);
int tungsten_lsp(int argc, char **argv);
int tungsten_env(int argc, char **argv);
