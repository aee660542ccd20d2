"""A worker that gets no processor time holds up no other."""

import platform

import pytest


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs /proc and tgkill")
def test_a_stalled_thread_does_not_stall_the_rest(run_python):
    code = """
        import ctypes, os, signal, time
        from tests.tables import assert_same_model, fit, numeric

        libc = ctypes.CDLL(None)
        # The first signal holds a thread in pause() until it gets the second.
        libc.signal(signal.SIGUSR1, libc.pause)
        signal.signal(signal.SIGUSR2, lambda *_: None)
        features, target = numeric(rows=40_000)
        expected = fit(features, target, n_jobs=1)
        earlier, workers = set(os.listdir("/proc/self/task")), []

        def is_asleep(worker):
            return ") S " in open(f"/proc/self/task/{worker}/stat").read()

        def stall(index, metrics):
            workers[:] = workers or set(os.listdir("/proc/self/task")) - earlier
            while not all(map(is_asleep, workers)):
                time.sleep(0.01)
            if index in (0, 7):
                sent = signal.SIGUSR2 if index else signal.SIGUSR1
                libc.tgkill(os.getpid(), int(workers[0]), sent)

        model = fit(features, target, n_jobs=3, fit_with={"callbacks": stall})
        assert_same_model(model, expected, features)
        print(len(workers))
    """
    assert run_python(code) == "2"
