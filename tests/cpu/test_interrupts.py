import pytest

from support import run_python


# Each would take many minutes, and so run into the subprocess's time limit.
@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "work",
    [
        "tc.broadcast_to(tc.ones(10**6), (2 * 10**7, 10**6)).sum()",
        "a = tc.broadcast_to(tc.ones(10**7, int), (1000, 10**7)); a @ a.T[:, ::-1]",
    ],
)
def test_ctrl_c_ends_a_long_operation(work):
    code = f"""
        import signal
        import tensorcore as tc
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            {work}
        except KeyboardInterrupt:
            print("interrupted", tc.ones(10**6).sum())
    """
    assert run_python(code) == "interrupted 1000000.0"
