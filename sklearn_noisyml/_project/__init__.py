"""A run and its folder: the items, the answers, the fit and the files. It neither prints nor serves."""
