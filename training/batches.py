"""Batches of samples, from lessons that are under way in a thread or in several processes."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from enhstream.models.precision import quickest
from training import dice
from training.data import Library
from training.lessons import Lesson, Reply, Sample
from training.networks.parts import Answer, Network

APART = 3  # batches from one sample of a lesson to its next, at least


class Batch(NamedTuple):
    inputs: dict[str, Tensor]
    targets: Tensor
    """N×H×W uint8."""
    known: Tensor
    """Which of the network's answers they are for."""

    def to(self, device: torch.device) -> Batch:
        inputs = {name: one.to(device) for name, one in self.inputs.items()}
        return Batch(inputs, self.targets.to(device), self.known.to(device))


class Course(NamedTuple):
    """All that a worker needs to make batches."""

    lesson: Callable[[Library, float], Lesson]
    batched: Callable[[list[dict[str, Tensor]]], dict[str, Tensor]]
    size: int
    samples: int
    held_out: bool = False


class Workers:
    """They make whole batches in turn, each from its own dice, so timing has no effect on the result."""

    def __init__(self, count: int) -> None:
        self._workers: list[Executor] = (
            [ProcessPoolExecutor(1, initializer=_keep_to_one_core) for _ in range(count)]
            if count > 1
            else [ThreadPoolExecutor(1)]
        )
        self._couriers = ThreadPoolExecutor(count)  # who take batches to the device

    def attempts(
        self, network: Network, course: Course, seed: int, progress: Sequence[float]
    ) -> Iterator[tuple[Answer, Tensor]]:
        """A batch's answers and targets, for each share of the training in `progress`."""

        def ask(number: int, replies: list[Tensor] | None = None) -> None:
            if number < len(progress):
                made = self._workers[number % count].submit(_next_batch, replies, progress[number])
                asked.append(self._couriers.submit(lambda: made.result().to(device)))

        asked: deque[Future[Batch]] = deque()
        count, device = len(self._workers), next(network.parameters()).device
        for number, worker in enumerate(self._workers):
            worker.submit(_begin, course, (seed, number), course.size * -(-APART // count))
            ask(number)
        for number in range(len(progress)):
            inputs, targets, known = asked.popleft().result()
            with quickest(device.type):
                fine, coarse, keys = network(**inputs)
            ask(number + count, [one.detach().half().cpu() for one in (fine, keys) if one is not None])
            yield Answer(fine[known], [one[known] for one in coarse]), targets


class _Lessons:
    """Those that are under way, each with the sample that it waits to have answered."""

    def __init__(self, course: Course, waiting: int) -> None:
        self._course, self._least = course, waiting
        self._waiting: dict[tuple[int, ...], deque[tuple[Lesson, Sample]]] = defaultdict(deque)
        self._asked: list[tuple[Lesson, Sample]] = []

    def hear(self, odds: Tensor, keys: Tensor | None = None) -> None:
        own_odds = odds.float().split([len(sample.targets) for _, sample in self._asked])
        for number, (lesson, _) in enumerate(self._asked):
            own_keys = None if keys is None else keys[number].float().numpy()
            self._resume(lesson, Reply(own_odds[number].numpy(), own_keys))

    def batch(self, progress: float) -> Batch:
        course = self._course
        while len(queue := max(self._waiting.values(), key=len, default=())) < self._least:
            self._resume(course.lesson(_library(course.held_out, course.samples), progress), None)
        self._asked = [queue.popleft() for _ in range(course.size)]
        inputs = [{k: torch.from_numpy(v) for k, v in sample.inputs.items()} for _, sample in self._asked]
        targets = [target for _, sample in self._asked for target in sample.targets]
        known = [index for index, target in enumerate(targets) if target is not None]
        masks = torch.from_numpy(np.stack([targets[index] for index in known]))
        return Batch(course.batched(inputs), masks, torch.tensor(known))

    def _resume(self, lesson: Lesson, reply: Reply | None) -> None:
        try:
            sample = lesson.send(reply)
        except StopIteration:
            return
        self._waiting[next(iter(sample.inputs.values())).shape].append((lesson, sample))


# In a worker

_library = cache(Library)
_lessons: _Lessons


def _keep_to_one_core() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def _begin(course: Course, seed: tuple[int, int], waiting: int) -> None:
    global _lessons
    dice.seed(seed)
    _lessons = _Lessons(course, waiting)


def _next_batch(replies: list[Tensor] | None, progress: float) -> Batch:
    if replies:
        _lessons.hear(*replies)
    return _lessons.batch(progress)
