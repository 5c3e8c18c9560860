"""Runs two OpenCV operations on the device of OPENCV_OPENCL_DEVICE, and prints digests of the results."""

import hashlib

import cv2
import numpy as np

image = np.random.default_rng(1).integers(0, 256, (32, 32), dtype=np.uint8)
print("device", cv2.ocl.Device_getDefault().name() if cv2.ocl.useOpenCL() else "none")
for name, operation in {
    "flip": lambda source: cv2.flip(source, 0),
    "threshold": lambda source: cv2.threshold(source, 100, 200, cv2.THRESH_BINARY)[1],
}.items():
    result = operation(cv2.UMat(image)).get()
    assert np.array_equal(result, operation(image)), name
    print(name, hashlib.sha256(result).hexdigest())
