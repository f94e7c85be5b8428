// Declares the keys of both mesh and message, for library.paint.

import mesh_fabric;
import message;
