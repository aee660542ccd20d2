# Input columns, bin edges, the binned matrix and its layout.

cdef dict VALUE_TYPES = {
    np.dtype(name): tag
    for name, tag in [
        ("f4", c.BC_F32), ("f8", c.BC_F64), ("i1", c.BC_I8), ("i2", c.BC_I16), ("i4", c.BC_I32),
        ("i8", c.BC_I64), ("u1", c.BC_U8), ("u2", c.BC_U16), ("u4", c.BC_U32), ("u8", c.BC_U64),
    ]
}
READABLE_TYPES = frozenset(VALUE_TYPES)


@cython.final
cdef class Values:
    cdef c.bc_values values
    cdef Py_buffer view
    cdef object owners

    def __cinit__(
        self,
        numbers,
        const uint8_t[::1] validity=None,
        int64_t first_bit=0,
        const uint16_t[::1] code_bins=None,
    ):
        self.values.type = VALUE_TYPES[numbers.dtype]
        PyObject_GetBuffer(numbers, &self.view, PyBUF_STRIDED_RO)
        require(self.view.ndim == 1, "a column has one dimension")
        self.values.data = <const char *>self.view.buf
        self.values.stride = self.view.strides[0]
        if validity is not None:
            require(0 <= first_bit <= 8 * validity.shape[0] - self.view.shape[0], "short bitmap")
            self.values.validity = &validity[0]
            self.values.first_bit = first_bit
            self.owners = validity
        if code_bins is not None:
            self.values.code_bins = &code_bins[0]
            self.values.code_count = code_bins.shape[0]
            self.owners = self.owners, code_bins

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef c.bc_values *value_array(list columns, int64_t row_count, Scratch scratch) except NULL:
    cdef c.bc_values *array = <c.bc_values *>scratch.take(len(columns), sizeof(c.bc_values))
    cdef Values column
    cdef Py_ssize_t index
    for index in range(len(columns)):
        column = <Values?>columns[index]
        require(column.view.shape[0] == row_count, "columns differ in length")
        array[index] = column.values
    return array


def gather_rows(list columns, int64_t row_count, rows, Pool pool not None):
    require(not len(rows) or 0 <= rows.min() <= rows.max() < row_count, "no such row")
    cdef const int64_t[::1] numbers = rows
    cdef Scratch scratch = Scratch()
    cdef c.bc_values *values = value_array(columns, row_count, scratch)
    result = np.empty((len(columns), len(rows)))
    cdef double[:, ::1] out = result
    with nogil:
        c.bc_values_gather(values, out.shape[0], &numbers[0], out.shape[1], &out[0, 0], pool.pool)
    return result


def find_edges(const double[::1] ascending not None, int64_t zeros, bint whole, int32_t max_bin):
    require(2 <= max_bin < c.BC_MAX_BINS and zeros >= 0, "bad bin count")
    result = np.empty(min(max_bin, ascending.shape[0] + 2))
    cdef double[::1] out = result
    cdef int32_t count
    with nogil:
        count = c.bc_find_edges(&ascending[0], ascending.shape[0], zeros, whole, max_bin, &out[0])
    return result[:count]


@cython.final
cdef class Binner:
    cdef c.bc_binner *binner

    def __cinit__(self, bin_counts, categorical, const double[::1] edges not None):
        cdef const int32_t[::1] counts = np.asarray(bin_counts, np.int32)
        cdef const uint8_t[::1] flags = np.asarray(categorical, np.uint8)
        require(counts.shape[0] == flags.shape[0], "one flag per column")
        cdef int64_t edge_count = 0
        cdef Py_ssize_t column
        for column in range(counts.shape[0]):
            require(2 - (flags[column] != 0) <= counts[column] <= c.BC_MAX_BINS, "bad bin count")
            edge_count += 0 if flags[column] else counts[column] - 2
        require(edge_count == edges.shape[0], "edges do not match the bin counts")
        self.binner = <c.bc_binner *>allocated(
            c.bc_binner_create(counts.shape[0], &counts[0], &flags[0], &edges[0]))

    def __dealloc__(self):
        c.bc_binner_destroy(self.binner)


@cython.final
cdef class Matrix:
    cdef c.bc_matrix *matrix
    cdef int32_t filled
    cdef object lenders

    def __cinit__(self, int64_t row_count, int32_t column_count):
        require(0 <= row_count <= c.BC_MAX_ROWS and column_count >= 0, "bad shape")
        self.matrix = <c.bc_matrix *>allocated(c.bc_matrix_create(row_count, column_count))

    def __dealloc__(self):
        c.bc_matrix_destroy(self.matrix)

    @property
    def row_count(self):
        return self.matrix.row_count

    cdef int require_room(self, Binner binner) except -1:
        return require(
            self.filled + binner.binner.column_count <= self.matrix.column_count, "matrix is full")

    cdef int require_shapes(self, const c.bc_column *shapes, int32_t count) except -1:
        require(self.filled == self.matrix.column_count == count, "wrong number of columns")
        cdef int32_t column
        for column in range(count):
            require(
                self.matrix.columns[column].bin_count == shapes[column].bin_count, "other bins")
        return 0

    def append(self, Binner binner not None, list columns, Pool pool not None):
        self.require_room(binner)
        require(len(columns) == binner.binner.column_count, "wrong number of columns")
        cdef Scratch scratch = Scratch()
        cdef c.bc_values *values = value_array(columns, self.matrix.row_count, scratch)
        cdef c.bc_status status
        cdef int32_t column
        cdef int64_t code
        for column in range(binner.binner.column_count):
            for code in range(values[column].code_count):
                require(
                    values[column].code_bins[code] < binner.binner.shapes[column].bin_count,
                    "no such bin")
        with nogil:
            status = c.bc_bin_columns(binner.binner, values, self.matrix, self.filled, pool.pool)
        check(status)
        self.filled += binner.binner.column_count

    def append_compressed(
        self,
        Binner binner not None,
        Values values not None,
        const int32_t[::1] rows not None,
        const int64_t[::1] starts not None,
        const int64_t[::1] table_entries not None,
        int64_t table_rows,
        Pool pool not None,
    ):
        self.require_room(binner)
        cdef int32_t column, count = binner.binner.column_count
        cdef int64_t entry, previous, entries = min(rows.shape[0], values.view.shape[0])
        require(starts.shape[0] - 1 == table_entries.shape[0] == count, "wrong number of columns")
        for column in range(count):
            require(not binner.binner.shapes[column].categorical, "not numeric")
            require(0 <= starts[column] <= starts[column + 1] <= entries, "bad starts")
            previous = -1
            for entry in range(starts[column], starts[column + 1]):
                if not previous < rows[entry] < self.matrix.row_count:
                    raise ValueError("rows must ascend within the matrix")
                previous = rows[entry]
        cdef c.bc_compressed compressed = c.bc_compressed(
            values.values, &rows[0], &starts[0], &table_entries[0], table_rows)
        cdef c.bc_status status
        with nogil:
            status = c.bc_bin_compressed(
                binner.binner, &compressed, self.matrix, self.filled, pool.pool)
        check(status)
        self.filled += count

    def borrow(self, Matrix other not None, int32_t start, int32_t stop):
        require(0 <= start <= stop <= other.filled and other.row_count == self.row_count
                and self.filled + stop - start <= self.matrix.column_count, "no such columns")
        self.lenders = self.lenders or set()
        self.lenders.add(other)
        cdef int32_t column
        for column in range(start, stop):
            self.matrix.columns[self.filled] = other.matrix.columns[column]
            self.filled += 1

    def take(self, rows, Pool pool not None):
        require(self.filled == self.matrix.column_count, "matrix is not filled")
        require(not len(rows) or (0 <= rows[0] and rows.max() < self.row_count
                and (np.diff(rows) > 0).all()), "rows must ascend within the matrix")
        cdef const uint32_t[::1] numbers = rows.astype(np.uint32)
        cdef Matrix part = Matrix(len(rows), self.filled)
        cdef c.bc_status status
        with nogil:
            status = c.bc_copy_rows(self.matrix, &numbers[0], part.matrix, pool.pool)
        check(status)
        part.filled = self.filled
        return part

    def stored(self, int32_t column):
        require(0 <= column < self.filled, "no such column")
        cdef const c.bc_column *own = &self.matrix.columns[column]
        cdef int64_t count = own.stored if own.rows else self.matrix.row_count
        cdef size_t width = c.bc_column_width(own)
        bins = PyBytes_FromStringAndSize(<char *>own.bins, count * width)
        rows = PyBytes_FromStringAndSize(<char *>own.rows, own.stored * sizeof(uint32_t))
        return (
            np.frombuffer(bins, f"u{width}"),
            np.frombuffer(rows, np.uint32) if own.rows else slice(None),
        )

    def bins(self, int32_t column):
        require(0 <= column < self.filled, "no such column")
        result = np.empty(self.matrix.row_count, np.uint16)
        cdef uint16_t[::1] out = result
        cdef uint32_t row
        for row in range(self.matrix.row_count):
            out[row] = c.bc_column_at(&self.matrix.columns[column], row)
        return result


@cython.final
@cython.no_gc_clear
cdef class Layout:
    cdef c.bc_layout *layout
    cdef Matrix matrix
    cdef Peers peers

    def __cinit__(
        self,
        Matrix matrix not None,
        Peers peers,
        Pool pool not None,
        *,
        bint bundle,
        bint pack,
        bint skip,
        double conflict_rate,
    ):
        require(matrix.filled == matrix.matrix.column_count, "matrix is not filled")
        require(matrix.row_count > 0 if peers is None else matrix.row_count == peers.row_count,
                "wrong number of rows")
        cdef c.bc_layout_options options = c.bc_layout_options(bundle, pack, skip, conflict_rate)
        cdef c.bc_team *team = team_of(peers)
        self.matrix, self.peers = matrix, peers
        with nogil:
            self.layout = c.bc_layout_create(matrix.matrix, &options, team, pool.pool)
        check_peers(peers)
        allocated(self.layout)

    def __dealloc__(self):
        c.bc_layout_destroy(self.layout)

    @property
    def stores_per_row(self):
        return sum([self.layout.groups[g].stores_per_row for g in range(self.layout.group_count)])
