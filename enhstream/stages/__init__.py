"""The built-in stages, one to a module. Each is imported only by a pipeline that uses it."""
