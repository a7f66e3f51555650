"""Sequences are played side by side on the real control plane, and held against what ours made of them."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.integration.oracle.outlines import outline, plain
from tests.integration.oracle.pools import pool_of
from tests.integration.oracle.simulated import played, steps_of
from tests.integration.oracle.steps import Sender

AT_ONCE = 120  # A real controller drops events once a thousand are waiting to be written.
PATIENCE_S = 20.0  # at rest and unlike ours. The longest timer that is waited for is a Job's first back-off.
PATIENCE_TURNS = 3
LONGEST_STEP_S = 600.0  # for a sequence that never comes to rest
TRIES = 3  # Real controllers race each other, so a sequence can end in several ways. Ours must be one.
BETWEEN_STEPS_S = 1.0  # Controllers order objects by times that are in whole seconds.


class Replay:
    """One sequence on the real control plane."""

    def __init__(self, plane, sequence, namespace, expected):
        self.sequence, self.difference, self.is_over = sequence, "", False
        self._plane, self._namespace, self._expected = plane, namespace, expected
        self._sender = Sender(plane.client, namespace, pool_of(sequence, namespace))
        self._steps, self._sent, self._acted_s, self._waits_s = steps_of(sequence), 0, 0.0, []
        self._sent_s = 0.0

    def take_turn(self):
        """It is called while the control plane is at rest."""
        now_s = time.monotonic()
        if self._sent and now_s - self._sent_s > LONGEST_STEP_S and (unlike := self.unlike()):
            self.fail(unlike)
        elif self._plane.play_kubelet(self._namespace):
            self._acted_s = now_s
        elif self._sent and (unlike := self.unlike()):
            self._wait(unlike, now_s)
        elif self._sent == len(self._steps):
            self.is_over = True
        elif now_s - self._acted_s > BETWEEN_STEPS_S:
            self._send()

    def _wait(self, unlike, now_s):
        """On a busy machine turns are far apart, so patience is counted in those as well as in seconds."""
        # An event is only ever taken back with its namespace.
        if "real: 1 x Event " in unlike and "real: 1 x Namespace " not in unlike:
            self.fail(unlike)
            return
        changed_s = max(self._acted_s, self._plane.changed_s[self._namespace])
        self._waits_s = [each for each in self._waits_s if each > changed_s]
        if self._waits_s and now_s - self._waits_s[-1] < BETWEEN_STEPS_S:
            return
        self._waits_s.append(now_s)
        if (
            len(self._waits_s) > PATIENCE_TURNS
            and now_s - self._waits_s[0] > PATIENCE_S + self.sequence.slow_s
        ):
            self.fail(unlike)
        else:
            self._plane.hasten_retries(self._namespace)

    def unlike(self):
        real = outline(self._plane.objects(self._namespace), exact=self.sequence.exact)
        ours = self._expected[self._sent - 1][1]
        sides = ("real", real - ours), ("ours", ours - real)
        return "\n".join(f"{side}: {n} x {line}" for side, own in sides for line, n in sorted(own.items()))

    def fail(self, how):
        sent = "\n".join(map(str, self._steps[1 : self._sent]))
        self.difference, self.is_over = f"{how}\nafter these steps:\n{sent}", True

    def _send(self):
        self._sent_s = time.monotonic()
        if not self._sent and self.sequence.own_nodes:
            self._plane.add_pool(self._namespace)
        answers = self._sender.send(self._steps[self._sent]), self._expected[self._sent][0]
        self._sent, self._acted_s = self._sent + 1, time.monotonic()
        real, ours = ([plain(str(each)) for each in own] for own in answers)
        if real != ours:
            self.fail(f"real: {real}\nours: {ours}")


def differences(sandbox, plane, sequences, tries=TRIES):
    """For each sequence's name, where the two control planes parted, in each try in which they did."""
    replays, found = [], {each.name: [] for each in sequences}

    def add(sequence):
        namespace = f"s{len(replays)}"
        replays.append(Replay(plane, sequence, namespace, played(sandbox, sequence, namespace)))

    def note(replay):
        found[replay.sequence.name].append(replay.difference)
        if len(found[replay.sequence.name]) < tries:
            add(replay.sequence)

    for each in sorted(sequences, key=lambda each: (-each.slow_s, -len(each.steps))):
        add(each)
    with ThreadPoolExecutor(4) as threads:
        while playing := [each for each in replays if not each.is_over][:AT_ONCE]:
            plane.await_rest()
            list(threads.map(Replay.take_turn, playing))
            if all(each.is_over for each in replays):
                _look_again(plane, replays, playing)
            for each in playing:
                if each.difference:
                    note(each)
    return found


def _look_again(plane, replays, failed):
    """The real one must have stayed where it agreed with ours, and not just have passed through."""
    time.sleep(2 * BETWEEN_STEPS_S)
    plane.await_rest()
    for each in replays:
        if not each.difference and (unlike := each.unlike()):
            each.fail(f"{unlike}\nsome time")
            failed += [each] * (each not in failed)
