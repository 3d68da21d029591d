"""Which back end serves, given the options and the machine."""

import torch

from nextok_model import machine
from nextok_model.backends import Backend, Setup
from nextok_model.backends.reference import ReferenceBackend
from nextok_model.errors import LoadError


def choose_backend(setup: Setup) -> Backend:
    options = setup.options
    torch.set_num_threads(options.threads or machine.usable_cores())
    on_gpu = options.device != "cpu" and torch.cuda.is_available()
    if options.device == "cuda" and not on_gpu:
        raise LoadError("--device cuda: PyTorch finds no usable GPU; check the driver and that torch is a CUDA build")
    return ReferenceBackend(setup, "cuda" if on_gpu else "cpu")
