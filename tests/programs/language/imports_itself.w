import imports_itself; // error: cannot find the module imports_itself.w
// says the kernel itself cannot be imported
