"""Check a stranger's answer, so that it can neither do harm nor decide its own verdict.

`runner` starts a `checker` process, which has the check, the simulated device and the verdict.
CUDA kernels are only compiled there, and interpreted by the engine. Python and OpenCL C run in an
`answer` process of their own, at the far end of a `link`, and a whole program's host code in a
`program_host`. `confinement` restricts the processes on both sides.
"""
