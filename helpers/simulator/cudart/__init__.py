"""The CUDA runtime's API on the simulator, so that whole programs run. docs/run.md describes it.

nvcc builds a program as a shared library, linked against stubs in place of cudart. A child
process loads both and calls `main`, and each stub calls back into Python.

build, libraries, stubs, layouts
    Build the program, refuse what it needs and cannot have, and generate the stubs.
process, captured, job
    Start the child process, and tell it what to run.
child, host, bridge.c, host_blocks.c
    In the child: run the program's host code to any end, and reach its memory.
execution, abi, lines, crashes, notes
    The simulator's side of a run: read C's values, find the user's lines, and say how it ended.
registry, source_names
    The program's kernels and variables, with the names that its source gives them.
runtime, calls/
    Dispatch a call and keep the last error; a file for each family of calls.
"""
