# How the C core reaches the other members of a team.


@cython.final
cdef class Peers:
    cdef c.bc_team team
    cdef object merge, stretches, failure
    cdef int64_t row_count

    def __cinit__(self, merge, int64_t table_rows, stretches):
        self.merge, self.stretches = merge, np.array(stretches, np.int64).reshape(-1, 2)
        cdef const int64_t[:, ::1] own = self.stretches
        ends, shifts = self.stretches.T
        require((np.diff(ends, prepend=0) > 0).all() and (np.diff(shifts, prepend=0) >= 0).all()
                and (ends + shifts <= table_rows).all() and table_rows <= c.BC_MAX_ROWS,
                "stretches must ascend within the table")
        self.row_count = ends.max(initial=0)
        self.team.merge, self.team.context = merge_words, <void *>self
        self.team.table_rows, self.team.stretch_count = table_rows, own.shape[0]
        self.team.stretches = <const c.bc_stretch *>&own[0, 0]


cdef c.c_bool merge_words(
    void *context, void *words, int64_t count, c.bc_merging how
) noexcept with gil:
    cdef Peers peers = <Peers>context
    try:
        own = np.frombuffer(
            PyMemoryView_FromMemory(<char *>words, 8 * count, PyBUF_WRITE),
            np.float64 if how == c.BC_ADD_WHOLE_DOUBLES else np.int64)
        # A copy, since a traceback could keep the array beyond the C memory's life.
        own[:] = peers.merge(own.copy(), np.maximum if how == c.BC_HIGHEST_INTEGERS else np.add)
    except BaseException as failure:
        peers.failure = failure
        return False
    return True


cdef c.bc_team *team_of(Peers peers) noexcept:
    return NULL if peers is None else &peers.team


cdef int check_peers(Peers peers) except -1:
    if peers is not None and peers.failure is not None:
        # Let go of it, since its traceback will hold these Peers and with them all rows.
        failure, peers.failure = peers.failure, RuntimeError("the team has failed before")
        raise failure
    return 0
