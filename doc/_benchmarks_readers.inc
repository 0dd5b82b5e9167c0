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
text     by item        0.37 s       0.37 s         1.0   1.3            9.2            8.7
text     shuffled       0.83 s       0.51 s         0.6   0.9            10.9           8.6
text     with a comment 0.91 s       0.94 s         1.0   0.8            16.3           11.4
integers by item        0.12 s       0.21 s         1.8   1.8            9.5            7.4
integers shuffled       0.15 s       0.33 s         2.2   2.3            9.8            7.3
integers with a comment 0.31 s       0.45 s         1.5   1.6            9.0            11.7
======== ============== ============ ============== ===== ============== ============== ================

A file takes a slower path if a cell holds the separator, a quote or a line end, or if an id or label is longer than
64 bytes. The rows "with a comment" show that path; their fourth column, nearly empty, slows ``read_csv`` too. With text ids,
the time of that path for 10× the rows ranges from 10× to 16× between runs.

``load_arff`` reads the training files. ``scipy.io.arff`` does not read the sparse rows of tmc2007-500.

=========== ================= ============= ===== =========== ================
Set         ``scipy.io.arff`` ``load_arff`` Ratio Peak memory X as dense array
=========== ================= ============= ===== =========== ================
scene       0.285 s           0.176 s       0.62  12 MB       2.8 MB
yeast       0.120 s           0.080 s       0.67  8 MB        1.2 MB
tmc2007-500 n/a               0.192 s       n/a   19 MB       86 MB
=========== ================= ============= ===== =========== ================

Nine files, each past one of the limits in :ref:`files`, are read once with the process's memory capped at 2 GB.
Each is refused, the slowest (a sheet of too many cells) in 6.5 s.
