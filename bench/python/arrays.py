"""A NumPy job: clusters points, filters a signal and solves a system, in turns."""

from typing import Any

numpy: Any = __import__("numpy")
random = numpy.random.default_rng(1)


def distances(points: Any, centres: Any) -> Any:
    return ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)


def cluster(points: Any) -> None:
    centres = points[:8].copy()
    for _ in range(5):
        nearest = distances(points, centres).argmin(axis=1)
        for index in range(len(centres)):
            centres[index] = points[nearest == index].mean(axis=0)


def smooth(signal: Any) -> None:
    numpy.percentile(numpy.fft.irfft(numpy.fft.rfft(signal) * 0.5), [10, 50, 90])
    numpy.histogram(numpy.convolve(signal, numpy.hanning(64)), bins=100)
    numpy.unique(signal.round(2))


for _ in range(250):
    cluster(random.normal(size=(2000, 4)))
    smooth(random.normal(size=32768))
    numpy.linalg.solve(random.normal(size=(150, 150)), numpy.ones(150))
