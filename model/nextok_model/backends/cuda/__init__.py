"""The back end for NVIDIA GPUs: Triton kernels, replayed as CUDA graphs. Only the modules below import Triton."""

from importlib.util import find_spec

import torch


def unsupported() -> str | None:
    """Why this machine cannot use the kernels, if it cannot."""
    if not torch.cuda.is_available() or torch.version.cuda is None:
        return "PyTorch finds no NVIDIA GPU"
    if (capability := torch.cuda.get_device_capability()) < (8, 0):
        name, (major, minor) = torch.cuda.get_device_name(), capability
        return f"{name} has compute capability {major}.{minor}, and the GPU kernels need 8.0 (Ampere) or newer"
    if find_spec("triton") is None:
        return "Triton, which compiles the GPU kernels, is not installed"
    return None
