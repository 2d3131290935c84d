"""Our own measurements of accuracy and speed. Unlike the gallery's scripts, they use internals."""
