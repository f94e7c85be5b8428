// A module may use what its importer has declared, so it can be checked only as part of that.
#pragma once

#include "runtime/host/lsp/project.h"

// The project's path, then a file of its folder that imports it, then one that imports that...
GPtrArray *chain_of_importers(Project *project);

// What any compilation in the project needs to find its modules.
CompileOptions import_options(const Project *project);
