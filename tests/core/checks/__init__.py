"""Each kernel's check against NumPy, in files that follow csrc/kernels.

`check_NAME` is for the kernel NAME, and gets the kernels, a generator and a length.
"""
