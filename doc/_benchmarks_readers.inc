File readers
------------

``python -m benchmarks.readers`` prints the figures of this section. Times are processor time on one of 2 cores of an
AMD EPYC, the least of at least five runs in turn with the peer. Memory is the peak that ``tracemalloc`` sees, which
leaves out the buffers of pandas' C parser.

``load_votes`` reads a million simulated votes by 1,000 annotators on 200,000 items. Its time includes all checks and
building the ``Votes``. The last two columns compare that file with one of 100,000 rows.

======== ============== ============ ============== ===== ============== ============== ================
Ids      Rows           ``read_csv`` ``load_votes`` Ratio With ``items`` Time, 10× rows Memory, 10× rows
======== ============== ============ ============== ===== ============== ============== ================
text     by item        0.26 s       0.32 s         1.2   1.5            10.9           8.7
text     shuffled       0.49 s       0.34 s         0.7   1.0            10.5           8.6
text     with a comment 0.59 s       0.62 s         1.1   1.1            10.4           11.4
integers by item        0.08 s       0.19 s         2.3   2.4            9.2            9.3
integers shuffled       0.10 s       0.22 s         2.1   2.4            9.4            9.2
integers with a comment 0.27 s       0.43 s         1.6   1.8            8.4            10.9
======== ============== ============ ============== ===== ============== ============== ================

A file takes a slower path if a cell holds the separator, a quote or a line end, or if an id or label is longer than
64 bytes. The rows "with a comment" show that path; their fourth column, nearly empty, slows ``read_csv`` too.

``load_arff`` reads the training files. ``scipy.io.arff`` does not read the sparse rows of tmc2007-500.

=========== ================= ============= ===== =========== ================
Set         ``scipy.io.arff`` ``load_arff`` Ratio Peak memory X as dense array
=========== ================= ============= ===== =========== ================
scene       0.172 s           0.133 s       0.77  12 MB       2.8 MB
yeast       0.083 s           0.052 s       0.63  8 MB        1.2 MB
tmc2007-500 n/a               0.170 s       n/a   19 MB       86 MB
=========== ================= ============= ===== =========== ================

Nine files, each past one of the limits in :ref:`files`, are read once with the process's memory capped at 2 GB.
Each is refused, the slowest (a sheet of too many cells) in 4.2 s.
