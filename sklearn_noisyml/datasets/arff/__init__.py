"""The ARFF files of Mulan and MEKA."""
