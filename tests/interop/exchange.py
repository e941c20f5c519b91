"""Exchanges tensors with weft through DLPack: exchange.py LIBRARY numpy|torch|cupy

LIBRARY is exchange.cpp, built for the host (NumPy) or for the device (PyTorch and CuPy).
"""

import contextlib
import ctypes
import gc
import importlib
import shutil
import subprocess
import sys
import weakref
from ctypes import byref, c_bool, c_char_p, c_ssize_t, c_void_p, py_object

import numpy as np

SKIPPED = 77
CPU, CUDA = 1, 2
TYPES = ("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 "
         "complex128").split()
# A capsule keeps the pointer to its name, so these must live as long as the program.
NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
USED = {False: b"used_dltensor", True: b"used_dltensor_versioned"}


def typed(function, result, *arguments):
    function.restype, function.argtypes = result, arguments
    return function


new_capsule = typed(ctypes.pythonapi.PyCapsule_New, py_object, c_void_p, c_char_p, c_void_p)
pointer_in = typed(ctypes.pythonapi.PyCapsule_GetPointer, c_void_p, py_object, c_char_p)
rename = typed(ctypes.pythonapi.PyCapsule_SetName, ctypes.c_int, py_object, c_char_p)


class Refused(Exception):
    """An error of weft's."""


class Export:
    """Python's side of the protocol, for a function that takes a stream and gives a tensor."""

    def __init__(self, weft, function, *arguments):
        self.weft, self.function, self.arguments = weft, function, arguments

    def __dlpack_device__(self):
        return (CUDA if self.weft.on_device else CPU, 0)

    def __dlpack__(self, stream=None, **_):
        tensor = c_void_p()
        self.weft.call(self.function, *self.arguments, c_ssize_t(1 if stream is None else stream),
                       byref(tensor))
        return new_capsule(tensor, NAMES[self.weft.versioned], None)


class Weft:
    def __init__(self, library, on_device, versioned):
        self.library, self.on_device, self.versioned = library, on_device, versioned

    def call(self, name, *arguments):
        function = getattr(self.library, name)
        function.restype = c_char_p
        if message := function(c_bool(self.versioned), *arguments):
            raise Refused(message.decode())

    def hold_doubled(self, array):
        options = {"max_version": (1, 0)} if self.versioned else {}
        if self.on_device:
            options["stream"] = typed(self.library.wanted_stream, c_ssize_t)()
        capsule = array.__dlpack__(**options)
        self.call("hold_doubled", c_void_p(pointer_in(capsule, NAMES[self.versioned])))
        # Only now is the tensor weft's: after an error, the capsule deletes it.
        rename(capsule, USED[self.versioned])


class Numpy:
    has_negative_strides = True

    def __init__(self, module):
        self.module = module

    def put(self, array):
        return self.module.array(array)

    def get(self, array):
        return array

    def address(self, array):
        return array.ctypes.data

    def allocated(self):
        return None

    def streams(self):
        return [contextlib.nullcontext()]


class Cupy(Numpy):
    def get(self, array):
        return array.get()

    def address(self, array):
        return array.data.ptr

    def allocated(self):
        return self.module.get_default_memory_pool().used_bytes()

    def streams(self):
        return [contextlib.nullcontext(), self.module.cuda.Stream(non_blocking=True)]


class Torch(Numpy):
    has_negative_strides = False

    def put(self, array):
        return self.module.tensor(array, device="cuda")

    def get(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()

    def allocated(self):
        return self.module.cuda.memory_allocated()

    def streams(self):
        return [contextlib.nullcontext(), self.module.cuda.stream(self.module.cuda.Stream())]


def every_type_arrives(weft, peer):
    for name in TYPES:
        got = peer.get(peer.module.from_dlpack(Export(weft, "give_counted", name.encode())))
        np.testing.assert_array_equal(got, np.arange(6).reshape(2, 3).astype(name), strict=True)


def slices_are_shared_both_ways(weft, peer):
    random = np.random.default_rng(6)
    steps = [1, 2, 3, -1, -2] if peer.has_negative_strides else [1, 2, 3]
    for _ in range(100):
        shape = random.integers(1, 6, size=random.integers(0, 5))
        expected = np.array(random.normal(size=shape))
        whole = peer.put(expected)
        index = (*(slice(int(random.integers(0, n + 1)) // 2, None, int(random.choice(steps)))
                   for n in shape), ...)
        weft.hold_doubled(whole[index])
        expected[index] *= 2
        back = peer.module.from_dlpack(Export(weft, "lend_transposed"))
        assert peer.address(back) == peer.address(whole[index])
        np.testing.assert_array_equal(peer.get(back), expected[index].T, strict=True)
        np.testing.assert_array_equal(peer.get(whole), expected)
        del back
        weft.library.drop()


def an_empty_tensor_keeps_its_shape(weft, peer):
    weft.hold_doubled(peer.put(np.zeros((0, 3))))
    assert tuple(peer.module.from_dlpack(Export(weft, "lend_transposed")).shape) == (3, 0)
    weft.library.drop()


def streams_are_ordered(weft, peer):
    """On a GPU each step is still queued when the other library starts the next."""
    array = peer.put(np.zeros(1 << 25 if weft.on_device else 8))
    for _ in range(50):
        array += 1
    weft.hold_doubled(array)
    back = peer.module.from_dlpack(Export(weft, "lend_transposed"))
    assert float(back[-1]) == float(back.min()) == float(back.max()) == 100
    del back
    weft.library.drop()


def an_import_keeps_the_memory_until_it_ends(weft, peer):
    gc.collect()
    before = peer.allocated()
    array = peer.put(np.ones(1000))
    alive = weakref.ref(array) if before is None else lambda: peer.allocated() > before or None
    weft.hold_doubled(array)
    del array
    gc.collect()
    assert alive() is not None
    weft.library.drop()
    assert alive() is None


def a_refused_tensor_is_untouched(weft, peer):
    cases = [(peer.put(np.ones(3, np.float32)), "the tensor holds float32, not float64")]
    if weft.versioned and not weft.on_device:
        cases.append((np.broadcast_to(np.ones(1), 3), "the tensor is read-only"))
    for array, message in cases:
        with np.testing.assert_raises_regex(Refused, message):
            weft.hold_doubled(array)
        np.testing.assert_array_equal(peer.get(array), 1)


def has_gpu():
    return shutil.which("nvidia-smi") and not subprocess.run(
        ["nvidia-smi", "--list-gpus"], capture_output=True, check=False).returncode


def main():
    path, package = sys.argv[1:]
    on_device = package != "numpy"
    if on_device and not has_gpu():
        print("There is no GPU, so these tests are skipped.")
        return SKIPPED
    try:
        module = importlib.import_module(package)
    except ModuleNotFoundError:
        print(f"There is no {package}, so these tests are skipped.")
        return SKIPPED
    peer = {"numpy": Numpy, "cupy": Cupy, "torch": Torch}[package](module)
    library = ctypes.CDLL(path)
    for versioned in (False, True) if typed(library.has_versions, c_bool)() else (False,):
        for stream in peer.streams():
            with stream:
                for test in (every_type_arrives, slices_are_shared_both_ways,
                             an_empty_tensor_keeps_its_shape, streams_are_ordered,
                             an_import_keeps_the_memory_until_it_ends,
                             a_refused_tensor_is_untouched):
                    test(Weft(library, on_device, versioned), peer)
        print(f"{package} {module.__version__} exchanges {NAMES[versioned].decode()} capsules")
    return 0


if __name__ == "__main__":
    sys.exit(main())
