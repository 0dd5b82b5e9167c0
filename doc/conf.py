"""Sphinx settings. The examples are run by pytest."""

import sklearn_noisyml

project = "sklearn-noisyml"
copyright = "2026, the sklearn-noisyml developers"
release = sklearn_noisyml.__version__

extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
exclude_patterns = ["_build"]
default_role = "literal"
autodoc_default_options = {"members": True}
autodoc_typehints = "none"
numpydoc_show_class_members = False
html_theme = "alabaster"
html_theme_options = {"page_width": "1200px", "body_max_width": "auto"}


def _skip_metadata_requests(app, what, name, obj, skip, options):
    # scikit-learn generates these methods, and their docstrings link to its own manual.
    return True if name.endswith("_request") else None


def setup(app):
    app.connect("autodoc-skip-member", _skip_metadata_requests)
