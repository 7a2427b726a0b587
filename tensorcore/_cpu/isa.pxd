cdef void* kernel_table(str family) except NULL
