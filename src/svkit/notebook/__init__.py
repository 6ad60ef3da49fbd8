"""svkit in a notebook or a script: the functions and classes that `import svkit` offers."""
