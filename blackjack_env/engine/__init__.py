"""Between Python and the kernel: tables to step, and what goes into and out of them."""
